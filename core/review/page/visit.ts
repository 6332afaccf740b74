import type { Request } from '../../waiting/board';
import type { Phase } from '../../waiting/standing';

/** A request by its id, or whichever its approver gets next after voting on that one. */
export interface Target {
	kind: 'request' | 'next';
	requestId: string;
}

/** What a link was signed for. */
export interface Link {
	target: Target;
	approver: string;
	/** Only the buttons of n8n's chat have one. */
	decision?: string;
	/** The portal has seen proof of who this is. */
	isVerified?: boolean;
	/** The Slack member who pressed a button. */
	member?: string;
}

export interface Visit {
	link: Link;
	/** Absent for a GET. */
	submission?: { isJson: boolean; body: string };
	wantsJson: boolean;
	phase: Phase;
	now: number;
	timeZone: string;
	/** The link to the approver's next request after this one. */
	nextLink(requestId: string, request: Request): string;
}

export interface Reply {
	status: number;
	body: string | object;
	/** The visit has cast a vote on its copy of the board. It counts once the execution has resumed with that copy. */
	isVote?: true;
}
