import type { Call } from '../calls/call';
import { type Share, sharing } from '../sharing';
import { eachInTurn } from '../timeLimit';
import { callsOf, type Question, type Run } from './state';

function shareInCall(call: Call, share: Share): void {
	call.votes = share(call.votes);
	call.askedOf = share(call.askedOf);
	if (call.state === 'waiting') call.on = share(call.on);
	if (call.state === 'settled' && call.end.kind === 'ran') call.end.permit = share(call.end.permit);
}

function shareInQuestion(question: Question, share: Share): void {
	const { conversation } = question;
	question.fixedValues = share(question.fixedValues);
	if (question.history.length === 0) question.history = share(question.history);
	if (question.charts.length === 0) question.charts = share(question.charts);
	question.warnings = share(question.warnings);
	conversation.notes = share(conversation.notes);
	conversation.files = share(conversation.files);
	conversation.replacedResults = share(conversation.replacedResults);
	conversation.keptImages = share(conversation.keptImages);
	for (const call of callsOf(question)) shareInCall(call, share);
}

/** Has the questions of a run that is to be parked share the read-only parts in which they are equal. */
export async function shareAlike({ questions }: Run): Promise<void> {
	const share = sharing();
	await eachInTurn(questions, (question) => shareInQuestion(question, share));
}
