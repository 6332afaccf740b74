import { listSome, plural } from '../text';
import type { CallOutcome } from '../waiting/board';
import type { Standing } from '../waiting/standing';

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

/** One or two plain sentences. They may hold an approver's name, which is outside text. */
export function standingInWords(standing: Standing): string {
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
			return 'Accepted, and running on the server.';
		case 'needsInput':
			return 'It has begun, and the server is waiting for an answer.';
		case 'replied':
			return `The server's question: ${standing.reply}. The call goes on.`;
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
