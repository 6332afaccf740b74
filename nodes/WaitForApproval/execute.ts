import { randomBytes } from 'node:crypto';
import type { IDataObject, IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';
import { isoTime } from '../../core/clock';
import { Fault, toFault } from '../../core/fault';
import { type Approval, shownDigest } from '../../core/waiting/approval';
import { assertHostIsSupported } from '../shared/hostCheck';
import { canvas } from '../shared/internals/nodeContext';
import { assertRunsOnEveryItem } from '../shared/nodeSettings';
import { showWarnings } from '../shared/output';
import { sessions } from '../shared/sessions';
import { CHANNELS } from './channels';
import type { Channel, Round } from './channels/channel';
import { signedLink } from './links';
import { isWaitingOn, readParameters, undecidedPlaces } from './readRound';

/** Lets a click from just before the deadline resume the execution ahead of n8n's timer. */
const TIMER_GRACE_MS = 250;

type Stamp = Required<Pick<Approval, 'round' | 'expiresAt' | 'missedApprovers'>>;

async function ask(channel: Channel, round: Round, id: string): Promise<Stamp> {
	const { context, timeoutSeconds } = round;
	const deliveries = await channel.deliver(round);
	const missed = deliveries.flatMap(({ approver, fault }) => (fault ? [{ approver, fault }] : []));
	if (missed.length === deliveries.length) {
		const [{ fault, approver }] = missed;
		throw new Fault(
			fault.code,
			`Nobody could be asked for approval. ${approver}: ${fault.message}`,
			`No call was run. ${fault.remedy}`,
		);
	}
	showWarnings(
		context,
		missed.map(({ approver, fault }) => `${approver} was not reached. ${fault.explanation}`),
	);
	const receipts = deliveries.flatMap(({ receipt }) => (receipt ? [receipt] : []));
	return {
		round: { id, nodeId: context.getNode().id, executionId: context.getExecutionId(), receipts },
		expiresAt: isoTime(Date.now() + timeoutSeconds * 1000),
		missedApprovers: missed.map(({ approver }) => approver),
	};
}

/** A call that was shown in two forms during its round matches neither. */
function digestOf(call: Approval, isSameRound: boolean): string {
	const now = shownDigest(call);
	return isSameRound && call.shownDigest !== now ? `${call.shownDigest} ${now}` : now;
}

async function park(context: IExecuteFunctions, places: number[]): Promise<INodeExecutionData[][]> {
	const items = context.getInputData();
	const calls = places.map((place) => items[place].json as Approval);
	const channel = CHANNELS[context.getNodeParameter('channel', 0) as string];
	const settings = readParameters(context, channel, places);
	const earlier = isWaitingOn(context, calls) ? (calls[0] as Stamp) : undefined;
	const id = earlier?.round.id ?? randomBytes(12).toString('hex');
	const round: Round = {
		...settings,
		context,
		calls,
		expiresAt: Date.now() + settings.timeoutSeconds * 1000,
		timeZone: context.getTimezone(),
		linkFor: (approver, decision) => signedLink(context, { round: id, approver, decision }),
	};
	const {
		round: stamp,
		expiresAt,
		missedApprovers = [],
	} = earlier ?? (await ask(channel, round, id));

	// These replaced items are what the review link reads, and what n8n passes on when its timer fires.
	places.forEach((place, index) => {
		const json = {
			...calls[index],
			round: stamp,
			expiresAt,
			missedApprovers,
			shownDigest: digestOf(calls[index], Boolean(earlier)),
		};
		items[place] = { ...items[place], json: json as IDataObject };
	});
	const deadline = Date.parse(expiresAt);
	sessions.keepUntil(context.getExecutionId(), deadline);
	await context.putExecutionToWait(new Date(deadline + TIMER_GRACE_MS));

	// A Webhook trigger may hand this item to its caller, who is not an approver: it holds no link.
	const json = { status: 'waitingForApproval', callCount: calls.length, expiresAt };
	return [
		[
			{
				json,
				pairedItem: { item: places[0] },
				...channel.card?.({ ...round, expiresAt: deadline }),
			},
		],
	];
}

/** The agent would take this node for the rule that decided a call which only passes through. */
function creditRule(context: IExecuteFunctions): void {
	const items = context.getInputData();
	const approver = context.getInputSourceData().previousNode;
	items.forEach((item, place) => {
		if (item.json.decision && !item.json.approver)
			items[place] = { ...item, json: { ...item.json, approver } };
	});
}

/** The agent blocks such calls, and tells the model why, unless the error output leads to another wait node. */
function undelivered(context: IExecuteFunctions, cause: string): INodeExecutionData[] {
	const { name, onError } = context.getNode();
	const hasErrorBranch =
		onError === 'continueErrorOutput' && canvas(context).connections[name]?.main?.[1]?.length;
	return context.getInputData().map(({ json }, item) => ({
		// n8n moves a lone error to the error output, and puts the input item's fields back on it.
		json:
			hasErrorBranch && !json.round && !json.decision
				? { error: cause }
				: { ...json, ...(json.round && { decision: undefined }), undelivered: cause },
		pairedItem: { item },
	}));
}

export async function execute(context: IExecuteFunctions): Promise<INodeExecutionData[][]> {
	const items = context.getInputData();
	try {
		assertHostIsSupported(context);
		assertRunsOnEveryItem(context.getNode());
		const places = undecidedPlaces(context);
		if (places.length < items.length) creditRule(context);
		return places.length > 0 ? await park(context, places) : [items];
	} catch (error) {
		if (!context.continueOnFail()) return Promise.reject(error);
		return [undelivered(context, toFault(error).explanation)];
	}
}
