import type { Fault, FaultCode } from '../../fault';
import {
	leaveOutFiles,
	leaveOutLatestImages,
	leaveOutQuestionFiles,
} from '../../prompt/leaveOutFiles';
import { makeRoom } from '../../prompt/makeRoom';
import { withoutFullStop } from '../../text';
import { warn } from '../state';
import type { Work } from '../work';

const MODEL_IS_AWAY: FaultCode[] = [
	'quota',
	'rateLimited',
	'unavailable',
	'timeout',
	'dns',
	'refused',
	'dropped',
	'tls',
];

/** The last two are told by words that a refusal may only be quoting. */
const REQUEST_IS_REFUSED: FaultCode[] = ['rejected', 'fileRefused', 'formatRefused'];

function turnToFallback({ host, question }: Work, cause: string): boolean {
	const { conversation, turns } = question;
	if (!host.fallbackModel || conversation.usesFallback) return false;
	conversation.usesFallback = true;
	conversation.retoldTurns = turns.length;
	warn(question, `The fallback model took over: ${cause}.`);
	return true;
}

function retellTurns({ question }: Work, cause: string): boolean {
	const { conversation, turns } = question;
	if (conversation.retoldTurns === turns.length) return false;
	conversation.retoldTurns = turns.length;
	warn(question, `The model's earlier turns were sent again without its reasoning: ${cause}.`);
	return true;
}

/** The prompt also has the schema, and the answer is checked against it either way. */
function dropOutputFormat({ toolbox }: Work, wasSent: boolean): boolean {
	delete toolbox.setup.prompt?.outputFormat;
	return wasSent;
}

function changePast({ question }: Work, hasChanged: boolean): boolean {
	if (hasChanged) question.conversation.turnsWithChangedPast = question.turns.length;
	return hasChanged;
}

/** A refusal in words that we do not know is taken to mean what is new in the request. */
function takeBackWhatIsNew(work: Work, cause: string, hadOutputFormat: boolean): boolean {
	if (work.question.turns.length === 0)
		return dropOutputFormat(work, hadOutputFormat) || leaveOutQuestionFiles(work, cause);
	return leaveOutLatestImages(work, cause) || retellTurns(work, cause);
}

/**
 * Changes the conversation so that a request that failed may go through, and says whether it did.
 * Each change takes something away, so that asking again comes to an end.
 */
export async function recover(
	work: Work,
	fault: Fault,
	hadOutputFormat: boolean,
): Promise<boolean> {
	const cause = withoutFullStop(fault.message);
	if (MODEL_IS_AWAY.includes(fault.code)) return turnToFallback(work, cause);
	if (fault.code === 'contextFull') return changePast(work, await makeRoom(work));
	if (fault.code === 'fileRefused' && changePast(work, leaveOutFiles(work, cause))) return true;
	if (fault.code === 'formatRefused' && dropOutputFormat(work, hadOutputFormat)) return true;
	return REQUEST_IS_REFUSED.includes(fault.code) && takeBackWhatIsNew(work, cause, hadOutputFormat);
}
