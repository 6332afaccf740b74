import { z } from 'zod';
import { Fault } from '../../fault';
import { digest, isDeeperThan, isObject, type JsonObject } from '../../json';
import { LIMITS } from '../../limits';
import { hasInfinity, problemsOf } from '../../schema/check';
import { describeIssues } from '../../storedShape';
import { excerpt } from '../../text';
import { inTurn } from '../../timeLimit';
import type { Decision } from '../../waiting/requests';
import { isBlank, readArgsObject, verdict } from '../../waiting/returned';
import { editFromForm } from './formEdit';
import { EditFault, UnmarkedFault } from './formFault';
import { answerFromForm, assertAnswerFits } from './question/answer';
import type { Slot } from './slots';

const REASON_CHARACTERS = 2_000;
const JSON_REMEDY =
	'Send {"decisions": [{"callId": "…", "decision": "accept" or "reject"}]}, with each call at most once.';

const decisionShape = z.object({
	callId: z.string(),
	decision: verdict,
	reason: z.string().trim().max(REASON_CHARACTERS).nullish(),
	editedArgs: z.unknown().optional(),
	input: z.unknown().optional(),
	forRestOfRun: z.boolean().nullish(),
});

/** These change while a request is open, so an echo of them may be out of date. */
const LIVE_FIELDS = ['expiresAt', 'acceptedBy', 'missedApprovers'];

const refusal = (message: string, remedy: string): Fault => new Fault('input', message, remedy);

function checkedEdit(slot: Slot, edit: JsonObject): JsonObject | undefined {
	const { call } = slot;
	if (isDeeperThan(edit, LIMITS.schemaDepth))
		throw new EditFault(slot, [
			{ path: [], message: `it is nested deeper than ${LIMITS.schemaDepth} levels` },
		]);
	const fixedNames = call.fixedArgNames ?? [];
	const overridden = fixedNames.find(
		(name) => name in edit && digest(edit[name]) !== digest(call.args[name]),
	);
	if (overridden)
		throw new EditFault(slot, [{ path: [overridden], message: 'is fixed by the workflow' }]);
	const whole = {
		...edit,
		...Object.fromEntries(fixedNames.map((name) => [name, call.args[name]])),
	};
	if (digest(whole) === digest(call.args) && !hasInfinity(whole)) return undefined;
	if (!call.allowEdits)
		throw refusal(
			`The arguments of ${call.tool} may not be edited`,
			'Accept or reject the call as it is.',
		);
	const problems = problemsOf(call.inputSchema ?? {}, whole);
	if (problems.length > 0) throw new EditFault(slot, problems);
	return whole;
}

function checkedAnswer(slot: Slot, { input }: Decision): Pick<Decision, 'input'> {
	const { call } = slot;
	if (!input)
		throw refusal(
			`The server of ${call.tool} asks a question, and accepting does not answer it`,
			'Answer it on the review page. In JSON, give the values as "input", or {} if it asks for none.',
		);
	assertAnswerFits(slot, input);
	return { input };
}

function assertFitsKind({ call }: Slot, { editedArgs, input }: Decision): void {
	if (call.kind === 'input' && editedArgs)
		throw refusal(
			`${call.tool} has already begun, so its arguments cannot be edited`,
			'Give the answer to its question as "input".',
		);
	if (call.kind !== 'input' && input)
		throw refusal(
			`${call.tool} waits for approval, and asks for no "input"`,
			'Leave "input" out. Give changed arguments as "editedArgs".',
		);
}

function checked(slot: Slot, given: Decision): Decision {
	const { call } = slot;
	const { callId, decision, reason, forRestOfRun } = given;
	const plain = { callId, decision, ...(reason && { reason }) };
	if (forRestOfRun && (decision === 'reject' || !call.allowForRestOfRun))
		throw refusal(
			`This vote on ${call.tool} cannot stand for the rest of the run`,
			'Leave "forRestOfRun" out.',
		);
	assertFitsKind(slot, given);
	if (decision === 'reject') return plain;
	if (call.kind === 'input') return { ...plain, ...checkedAnswer(slot, given) };
	const editedArgs = given.editedArgs && checkedEdit(slot, given.editedArgs);
	return { ...plain, ...(editedArgs && { editedArgs }), ...(forRestOfRun && { forRestOfRun }) };
}

/** An edit under another name would be dropped, and the original call run. A call may be echoed as it came. */
function assertNothingDropped(call: JsonObject, sent: JsonObject): void {
	const isEcho = (key: string): boolean =>
		LIVE_FIELDS.includes(key) ||
		(Object.hasOwn(call, key) &&
			!isDeeperThan(sent[key], LIMITS.schemaDepth * 3) &&
			digest(sent[key]) === digest(call[key]));
	const stray = Object.keys(sent).find(
		(key) => !Object.hasOwn(decisionShape.shape, key) && !isEcho(key),
	);
	if (stray === undefined) return;
	throw refusal(
		`A decision cannot set "${excerpt(stray)}"`,
		'Give changed arguments as "editedArgs", an answer as "input", and a reason as "reason".',
	);
}

function readObject(field: string, sent: unknown, what: string): JsonObject | undefined {
	const read = readArgsObject(sent);
	if (read || isBlank(sent)) return read;
	throw refusal(`"${field}" is not a JSON object`, `Give ${what}, or leave it out.`);
}

function readDecision(sent: unknown): Decision {
	const parsed = decisionShape.safeParse(sent);
	if (!parsed.success)
		throw refusal(`A decision is invalid (${describeIssues(parsed.error)})`, JSON_REMEDY);
	const { callId, decision, reason, editedArgs, input, forRestOfRun } = parsed.data;
	return {
		callId,
		decision,
		reason: reason ?? undefined,
		editedArgs: readObject('editedArgs', editedArgs, 'the whole arguments'),
		input: readObject('input', input, 'the values by their names'),
		forRestOfRun: forRestOfRun ?? false,
	};
}

/**
 * One decision for each open call. One submission answers the request, so a call that it leaves out
 * is rejected. `requestedIds` also has the calls that others have decided meanwhile.
 */
export function fromJson(slots: Slot[], requestedIds: Set<string>, submitted: unknown): Decision[] {
	if (
		!isObject(submitted) ||
		!Array.isArray(submitted.decisions) ||
		Object.keys(submitted).length > 1
	)
		throw refusal(
			'The submission is invalid: it must have "decisions" and nothing else',
			JSON_REMEDY,
		);
	const open = new Map(slots.map(({ call }) => [call.callId, call]));
	const given = new Map<string, Decision>();
	// One at a time, so that the first fault ends it however long the list is.
	for (const sent of submitted.decisions) {
		const decision = readDecision(sent);
		const { callId } = decision;
		if (!requestedIds.has(callId) || given.has(callId))
			throw refusal(
				`The call ${excerpt(callId)} is not in this request, or is given twice`,
				JSON_REMEDY,
			);
		const call = open.get(callId);
		if (call) assertNothingDropped(call, sent);
		given.set(callId, decision);
	}
	return slots.map(({ call: { callId } }) => given.get(callId) ?? { callId, decision: 'reject' });
}

function approvalFromForm(slot: Slot, form: Map<string, string>, mark: string): Decision {
	const { call, position, group } = slot;
	const { callId } = call;
	if (mark !== 'accept') {
		const reason = form.get(`reason${position}`)?.trim() || form.get('reason')?.trim();
		return { callId, decision: 'reject', reason: reason?.slice(0, REASON_CHARACTERS) };
	}
	const forRestOfRun = call.allowForRestOfRun && form.has(`standing${group}`);
	return { callId, decision: 'accept', editedArgs: editFromForm(slot, form), forRestOfRun };
}

/** A button that accepts, as in Slack or the chat, gives no values, and is refused for that. */
function questionFromForm(slot: Slot, form: Map<string, string>, mark: string): Decision {
	const { callId } = slot.call;
	if (mark === 'answer') return { callId, decision: 'accept', input: answerFromForm(slot, form) };
	return { callId, decision: mark === 'accept' ? 'accept' : 'reject' };
}

/** A call's own choice goes before its group's, and that before the button. Only `submit=reject` overrides them. */
export async function fromForm(slots: Slot[], form: Map<string, string>): Promise<Decision[]> {
	const button = form.get('submit') ?? '';
	const isLoneQuestion = slots.length === 1 && slots[0].call.kind === 'input';
	if (!['accept', 'reject', 'choices', ...(isLoneQuestion ? ['answer'] : [])].includes(button))
		throw refusal('The submission has no decision', "Use the page's buttons.");
	const choiceFor = ({ position, group }: Slot): string | undefined =>
		form.get(`choice${position}`) || form.get(`group${group}`);
	if (button === 'choices') {
		const unmarked = slots.filter((slot) => slot.call.kind === 'input' && !choiceFor(slot));
		if (unmarked.length > 0) throw new UnmarkedFault(unmarked);
		if (!slots.some(choiceFor))
			throw refusal(
				'No call is marked yet',
				'Mark the calls to accept or reject, or use Accept all or Reject all.',
			);
	}
	const decisions: Decision[] = [];
	for (const slot of slots) {
		const read = slot.call.kind === 'input' ? questionFromForm : approvalFromForm;
		const mark = button === 'reject' ? button : choiceFor(slot) || button;
		decisions.push(await inTurn(() => read(slot, form, mark)));
	}
	return decisions;
}

/** Refuses what the calls' terms or schemas do not allow, and drops an edit that changes nothing. */
export async function checkDecisions(slots: Slot[], decisions: Decision[]): Promise<Decision[]> {
	const allowed: Decision[] = [];
	for (const [place, slot] of slots.entries())
		allowed.push(await inTurn(() => checked(slot, decisions[place])));
	return allowed;
}
