import { z } from 'zod/v4';
import { Fault } from '../../fault';
import { digest, type JsonObject, readJsonObject } from '../../json';
import { violationOf } from '../../schema/check';
import type { Approval, Decision } from '../../waiting/approval';
import { decisionShape, describeIssues } from '../../waiting/returned';

const body = z.strictObject({ decisions: z.array(decisionShape) });

const refusal = (message: string, remedy: string): Fault => new Fault('input', message, remedy);

function checked(call: Approval, { editedArgs, ...decision }: Decision, label: string): Decision {
	if (decision.decision === 'reject' || !editedArgs || digest(editedArgs) === digest(call.args))
		return decision;
	const fixedNames = call.fixedArgNames ?? [];
	const overridden = fixedNames.find(
		(name) => name in editedArgs && digest(editedArgs[name]) !== digest(call.args[name]),
	);
	if (overridden)
		throw refusal(`${label}: "${overridden}" is fixed by the workflow`, 'Leave it as it was.');
	const whole = {
		...editedArgs,
		...Object.fromEntries(fixedNames.map((name) => [name, call.args[name]])),
	};
	const violation = violationOf(call.inputSchema ?? {}, whole);
	if (violation) throw refusal(`${label}: ${violation}`, 'Correct them and decide again.');
	return { ...decision, editedArgs: whole };
}

const labelFor = (calls: Approval[], index: number): string =>
	calls.length === 1
		? 'The edited arguments'
		: `The edited arguments of call ${index + 1} (${calls[index].tool})`;

/** An edit under another name would be dropped, and the original call run. A call may be echoed as it came. */
function assertNothingDropped(call: JsonObject, sent: JsonObject): void {
	const stray = Object.keys(sent).find(
		(key) => !Object.hasOwn(decisionShape.shape, key) && digest(sent[key]) !== digest(call[key]),
	);
	if (stray === undefined) return;
	throw refusal(
		`A decision cannot set "${stray}"`,
		'Give changed arguments as "editedArgs", and a reason as "reason".',
	);
}

/** One decision for each call. One submission decides the round, so a call that it leaves out is rejected. */
export function fromJson(calls: Approval[], submitted: unknown): Decision[] {
	const parsed = body.safeParse(submitted);
	const remedy =
		'Send {"decisions": [{"callId": "…", "decision": "accept" or "reject"}]}, with each call at most once.';
	if (!parsed.success)
		throw refusal(`The submission is invalid (${describeIssues(parsed.error)})`, remedy);
	const known = new Map(calls.map((call) => [call.callId, call]));
	const given = new Map<string, Decision>();
	for (const [place, decision] of parsed.data.decisions.entries()) {
		const call = known.get(decision.callId);
		if (!call || given.has(decision.callId))
			throw refusal(`The call ${decision.callId} is not in this round, or is given twice`, remedy);
		assertNothingDropped(call, (submitted as { decisions: JsonObject[] }).decisions[place]);
		given.set(decision.callId, decision);
	}
	return calls.map((call, index) =>
		checked(
			call,
			given.get(call.callId) ?? { callId: call.callId, decision: 'reject' },
			labelFor(calls, index),
		),
	);
}

/** The page groups calls by tool. A group is named by the place of its first call. */
export function groupsOf(calls: Approval[]): number[][] {
	return [
		...Map.groupBy(calls.keys(), (index) =>
			JSON.stringify([
				calls[index].server,
				calls[index].tool,
				calls[index].description,
				calls[index].annotations,
			]),
		).values(),
	];
}

/** A call's own choice goes before its group's, and that before the button. Only Reject all overrides them. */
export function fromForm(calls: Approval[], form: Map<string, string>): Decision[] {
	const button = form.get('submit');
	if (!['accept', 'reject', 'choices'].includes(button ?? ''))
		throw refusal('The submission has no decision', "Use the page's buttons.");
	const groupChoice = new Map(
		groupsOf(calls).flatMap((group) => group.map((index) => [index, form.get(`group${group[0]}`)])),
	);
	const choices = calls.map((_, index) => form.get(`choice${index}`) || groupChoice.get(index));
	if (button === 'choices' && !choices.some(Boolean))
		throw refusal(
			'No call is marked yet',
			'Mark the calls to accept or reject, or use Accept all or Reject all.',
		);
	return calls.map((call, index) => {
		const isAccepted = button !== 'reject' && (choices[index] || button) === 'accept';
		const label = labelFor(calls, index);
		const edit = isAccepted ? form.get(`args${index}`) : undefined;
		if (edit?.trim() === '') throw refusal(`${label} are empty`, 'Write {} for no arguments.');
		const reason = (
			form.get(`reason${index}`)?.trim() ||
			(isAccepted && calls.length > 1 ? '' : form.get('reason')?.trim())
		)?.slice(0, 2_000);
		return checked(
			call,
			{
				callId: call.callId,
				decision: isAccepted ? 'accept' : 'reject',
				...(reason && { reason }),
				editedArgs: edit === undefined ? undefined : readJsonObject(edit, label),
			},
			label,
		);
	});
}
