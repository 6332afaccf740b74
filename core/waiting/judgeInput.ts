import { answerInput, declineUnasked } from '../calls/answerInput';
import { type Call, openRequestOf } from '../calls/call';
import type { JsonObject } from '../json';
import type { Work } from '../run/work';
import { violationOf } from '../schema/check';
import { mendArguments } from '../schema/mend';
import { shownDigest } from './approval';
import type { Closed, Entry } from './board';
import { approvalFor } from './dispatch';
import { readArgsObject, type ReturnedCall, ruleNodeOf } from './returned';

function decline(work: Work, call: Call, by: string, reason: string | undefined): void {
	const given = reason ? ` The reason given: ${reason}` : '';
	answerInput(work, call, { action: 'decline' }, `${by} declined.${given}`);
}

function accept(work: Work, call: Call, by: string, input: JsonObject): void {
	const request = openRequestOf(call);
	if (request?.mode !== 'form') {
		answerInput(work, call, { action: 'accept' }, `${by} agreed to open its link.`);
		return;
	}
	const content = mendArguments(request.schema, input);
	const violation = violationOf(request.schema, content);
	if (violation) declineUnasked(work, call, `the answer of ${by} is invalid: ${violation}.`);
	else
		answerInput(
			work,
			call,
			{ action: 'accept', content },
			`${by} answered: ${JSON.stringify(content)}`,
		);
}

function applyRule(work: Work, call: Call, entry: Entry, returned: ReturnedCall): void {
	const { ruling, item } = returned;
	const node = ruleNodeOf(entry, returned);
	const by = `The rule "${node}"`;
	const input = readArgsObject(item.input);
	if (ruling.kind === 'reject') decline(work, call, by, ruling.reason);
	else if (input) accept(work, call, by, input);
	// A rule that accepts calls was not written to confirm whatever a server may ask.
	else
		declineUnasked(
			work,
			call,
			`"${node}" accepted it with no JSON object in "input". Set that field, or lead items whose "kind" is input to Wait for Approval.`,
		);
}

function applyVote(work: Work, call: Call, { posting }: Closed, returned: ReturnedCall): void {
	const [{ by, decision, reason, input = {} }] = posting.votes;
	if (decision === 'reject') decline(work, call, by.name, reason);
	else if (returned.ruling.kind === 'reject')
		decline(work, call, `The rule "${returned.fromNode}"`, returned.ruling.reason);
	else if (shownDigest(posting.shown) === shownDigest(approvalFor(work, call)))
		accept(work, call, by.name, input);
	else declineUnasked(work, call, 'a node on the Approval branch altered it before it was shown.');
}

/** For a server's question that came back. Whatever went wrong, the server gets an answer, and ends the call itself. */
export function judgeInput(work: Work, call: Call, entry: Entry, returned: ReturnedCall): void {
	const { ruling } = returned;
	const closure = entry.stage === 'closed' ? entry.closure : undefined;
	if (entry.stage === 'closed' && closure?.kind === 'voted') applyVote(work, call, entry, returned);
	else if (ruling.kind === 'invalid')
		declineUnasked(work, call, `of a fault. ${ruling.fault.explanation}`);
	else if (ruling.kind !== 'none') applyRule(work, call, entry, returned);
	else if (closure?.kind === 'expired')
		declineUnasked(work, call, 'it expired before anybody answered.', 'cancel');
	else if (closure?.kind === 'unasked')
		declineUnasked(work, call, `nobody could be asked. ${closure.message}. ${closure.remedy}`);
	else declineUnasked(work, call, 'no Wait for Approval node asked anybody, and no rule answered.');
}
