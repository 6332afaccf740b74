import type { Progress } from '../mcp/callStep';
import { listSome, plural, shorten } from '../text';
import type { CallOutcome } from '../waiting/board';
import type { InputReply, Standing } from '../waiting/standing';

const GOES_ON = 'The call goes on.';

const OUTCOMES = {
	success: 'It ran and succeeded.',
	failed: 'It was sent, and failed.',
	unknown: 'It may have run: its outcome is unknown.',
};

function endingInWords({ status, outcome, approver, wasEdited }: CallOutcome): string {
	const by = approver ? ` by ${approver}` : '';
	if (status === 'rejected') return `Rejected${by}. It did not run.`;
	if (status === 'expired') return 'Expired. It did not run.';
	const accepted = approver ? `Accepted${by}${wasEdited ? ', with an edit' : ''}. ` : '';
	return accepted + (outcome ? OUTCOMES[outcome] : 'The workflow blocked it, and it did not run.');
}

/** Between 0 and 1, if the server names a total. */
export function shareDone({ progress, total }: Progress): number | undefined {
	return total && total > 0 ? Math.min(Math.max(progress / total, 0), 1) : undefined;
}

function progressInWords(progress: Progress | null): string {
	const share = progress ? shareDone(progress) : undefined;
	return share === undefined ? '' : `, and ${Math.floor(share * 100 + 1e-9)}% done`;
}

/** What the server says of its task. It is kept apart, so that it cannot pass for our own sentence. */
export function serverWordsOn(standing: Standing): string {
	return standing.state === 'working' ? shorten(standing.progress?.message ?? '', 500) : '';
}

function stateInWords(standing: Standing): string {
	switch (standing.state) {
		case 'waiting': {
			const { acceptedBy, approvalsRequired, wasEdited } = standing;
			const missing = plural(
				approvalsRequired - acceptedBy.length,
				acceptedBy.length > 0 ? 'more approval' : 'approval',
			);
			const soFar = acceptedBy.length > 0 ? ` Accepted so far by ${listSome(acceptedBy)}.` : '';
			return `${wasEdited ? 'Edited, and now waiting' : 'Waiting'} for ${missing}.${soFar}`;
		}
		case 'running':
			return 'Accepted, and running.';
		case 'working':
			return `It is running on the server${progressInWords(standing.progress)}.`;
		case 'needsInput':
			return 'It has begun, and the server is waiting for an answer.';
		case 'replied':
			return GOES_ON;
		case 'edited':
			return 'Edited. The workflow now checks whether it needs new approvals.';
		case 'queued':
			return 'Accepted. It runs once an earlier call is decided.';
		case 'ended':
			return endingInWords(standing);
		case 'unknown':
			return 'The workflow has stopped, and n8n has no record of how this call ended.';
	}
}

/** The reader was asked a question, so who accepted the call is beside the point. */
function afterReply(standing: Standing): string {
	if (standing.state === 'ended') return OUTCOMES[standing.outcome ?? 'unknown'];
	if (standing.state === 'needsInput') return 'The server is waiting for another answer.';
	return ['running', 'queued'].includes(standing.state) ? GOES_ON : stateInWords(standing);
}

/** A few plain sentences. They may hold an approver's name, which is outside text. */
export function standingInWords(standing: Standing & Partial<InputReply>): string {
	const { reply, by } = standing;
	if (!reply) return stateInWords(standing);
	const how = reply === 'expired' ? 'expired' : `was ${reply} by ${by}`;
	return `The question ${how}. ${afterReply(standing)}`;
}
