import { type IExecuteFunctions, isExpression } from 'n8n-workflow';
import { Fault } from '../../core/fault';
import { isObject, type JsonObject } from '../../core/json';
import { memo } from '../../core/memo';
import { shorten } from '../../core/text';
import type { Portal, Terms } from '../../core/waiting/board';
import type { Person } from '../../core/waiting/vote';
import { found, rawParameter } from '../shared/expressions';
import { perItem, readBoolean, readChoice, readNumber, readText } from '../shared/parameters';
import type { Channel, Messenger, Recipient } from './channels/channel';

const LONGEST_WAIT_SECONDS = 30 * 86_400;
const TEXT_CHARACTERS = 10_000;

export const parameterNames = ({ properties }: Channel): string[] => [
	...properties.map(({ name }) => name),
	'timeout',
	'options',
];

/** Without these, fewer people could pass a call, so an expression in one must find something. */
const GUARDS = [
	{ path: 'options.approvalsRequired', label: 'Approvals Required' },
	{ path: 'options.excludeApprovers', label: 'Exclude Approvers', none: '[]' },
	{ path: 'options.portalUrl', label: 'Portal URL' },
	{ path: 'options.allowEdits', label: 'Allow Edits' },
	{ path: 'options.standingApprovals', label: 'Standing Approvals' },
] as const;

const optionsIn = ({ options }: JsonObject): JsonObject => (isObject(options) ? options : {});

/** A sheet or a form gives blank text for a requester whom nobody filled in, and who could then approve. */
function assertExclusionNotBlank(context: IExecuteFunctions, excluded: unknown): void {
	const isBlank = typeof excluded === 'string' && !excluded.trim();
	if (!isBlank || !isExpression(rawParameter(context, 'options.excludeApprovers'))) return;
	throw new Fault(
		'input',
		'The expression in Exclude Approvers gives blank text for this item',
		'Check it against the item. Where none is meant, have it give [].',
	);
}

/** Anybody may be behind a shared link, an excluded person too, and it has no address to sign in with. */
function eligible(recipients: Recipient[], excluded: Recipient[], portal: Portal | null): Person[] {
	const needsIdentity = excluded.length > 0 || Boolean(portal?.hasSignIn);
	const willButtonsDo = portal?.hasSlackButtons && !excluded.some(({ isUnknown }) => isUnknown);
	const people = recipients.flatMap(({ id, name, isShared, mayHaveButtons }): Person[] => {
		if (isShared && mayHaveButtons && willButtonsDo) return [{ id, name, isGroup: true }];
		const isBarred = isShared ? needsIdentity : excluded.some((each) => each.id === id);
		return isBarred ? [] : [{ id, name }];
	});
	return [...Map.groupBy(people, ({ id }) => id).values()].map(([first]) => first);
}

function readTimes(parameters: JsonObject): Pick<Terms, 'timeoutMs' | 'remindAfterMs'> {
	const timeout = readNumber(parameters.timeout, 'Timeout', {
		fallback: 60,
		min: 1,
		max: LONGEST_WAIT_SECONDS,
	});
	const remindAfter = readNumber(optionsIn(parameters).remindAfter, 'Remind After', {
		fallback: 0,
		min: 0,
	});
	const isReminded = remindAfter > 0 && remindAfter < timeout;
	return { timeoutMs: timeout * 1000, remindAfterMs: isReminded ? remindAfter * 1000 : null };
}

/** Reads what the node's parameters say for each of its input's calls. Calls that get the same values share them. */
export function termsReader(
	context: IExecuteFunctions,
	channel: Channel,
	messenger: Messenger,
): (item: number) => Promise<Terms> {
	async function readApprovers(parameters: JsonObject, sender: string): Promise<Recipient[]> {
		const { name = '', displayName = '' } = channel.recipients ?? {};
		const named = await messenger.readRecipients(parameters[name], displayName);
		if (named.length > 0) return named;
		const isFromItem = Boolean(name) && isExpression(rawParameter(context, name));
		if (messenger.defaultRecipient && !isFromItem) return [messenger.defaultRecipient(sender)];
		const remedy = isFromItem
			? 'Check its expression against the item.'
			: 'Name who is to approve.';
		throw new Fault('input', `${displayName} is empty`, remedy);
	}

	const portals = new Map<string, Promise<Portal>>();
	async function portalAt(url: string): Promise<Portal | null> {
		if (!url) return null;
		return memo(portals, url, async () => (await import('./readPortal')).readPortal(context, url));
	}

	async function readTerms(parameters: JsonObject): Promise<Terms> {
		const options = optionsIn(parameters);
		const sender = messenger.readSender(parameters);
		const portal = await portalAt(readText(options.portalUrl));
		const excluded = await messenger.readRecipients(
			options.excludeApprovers,
			'Exclude Approvers',
			true,
		);
		return {
			approvers: eligible(await readApprovers(parameters, sender), excluded, portal),
			escalateTo: eligible(
				await messenger.readRecipients(options.escalateTo, 'Escalate To'),
				excluded,
				portal,
			),
			excludedIds: excluded.map(({ id }) => id),
			portal,
			required: readNumber(options.approvalsRequired, 'Approvals Required', {
				fallback: 1,
				min: 1,
				whole: true,
			}),
			...readTimes(parameters),
			allowEdits: readBoolean(options.allowEdits, 'Allow Edits', true),
			standingApprovals: readChoice(options.standingApprovals, 'Standing Approvals', [
				'readOnly',
				'all',
				'none',
			]),
			subject: shorten(readText(options.subject), TEXT_CHARACTERS),
			context: shorten(readText(options.context), TEXT_CHARACTERS),
			sender,
		};
	}

	const names = parameterNames(channel);
	const byValues = new Map<string, Promise<Terms>>();
	return perItem(context, names, async (item) => {
		const parameters = Object.fromEntries(
			names.map((name) => [name, context.getNodeParameter(name, item, '')]),
		);
		for (const guard of GUARDS)
			found(context, item, optionsIn(parameters)[guard.path.split('.')[1]], guard);
		assertExclusionNotBlank(context, optionsIn(parameters).excludeApprovers);
		return memo(byValues, JSON.stringify(parameters), () => readTerms(parameters));
	});
}
