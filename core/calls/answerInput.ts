import type { InputAnswer } from '../mcp/callStep';
import { warn } from '../run/state';
import type { Work } from '../run/work';
import { shorten } from '../text';
import { applyEvent } from './applyEvent';
import { type Call, openRequestOf } from './call';

const QUOTED_CHARACTERS = 500;

function quotedQuestion(call: Call): string {
	return JSON.stringify(shorten(openRequestOf(call)?.message ?? '', QUOTED_CHARACTERS));
}

/** Answers the call's open question. `how` is a sentence that tells the model and the audit of it. */
export function answerInput(work: Work, call: Call, answer: InputAnswer, how: string): Call {
	const note = `[The server asked: ${quotedQuestion(call)} ${how}]`;
	return applyEvent(work, call, { type: 'answered', answer, note });
}

/** For a question that got no usable answer, which the workflow's owner should know. */
export function declineUnasked(
	work: Work,
	call: Call,
	why: string,
	action: 'decline' | 'cancel' = 'decline',
): Call {
	const asked = `${call.server} asked ${quotedQuestion(call)} during the call to ${call.tool} (${call.id})`;
	warn(work.question, `${asked}. That was declined, because ${why}`);
	return answerInput(work, call, { action }, 'Nobody answered, so it was declined.');
}

/** The call's notes say that it was answered, so they must also say that the server never learnt of it. */
export function noteUnusedAnswer(work: Work, call: Call, why: string): Call {
	warn(work.question, `An answer for the call to ${call.tool} (${call.id}) was not used. ${why}`);
	return applyEvent(work, call, { type: 'noted', note: `[${why}]` });
}
