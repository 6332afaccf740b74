import { applyEvent } from '../calls/applyEvent';
import type { Fault } from '../fault';
import { withoutFullStop } from '../text';
import { takeBack } from '../waiting/takeBack';
import { failure, openCalls } from './state';
import type { Work } from './work';

/** Fails a question, leaving each of its calls with an audit row. */
export function abandon(
	work: Work,
	fault: Pick<Fault, 'message' | 'remedy'>,
	isFromBranch = false,
): void {
	const reason = `the question failed first. ${withoutFullStop(fault.message)}.`;
	for (const call of openCalls(work.question))
		applyEvent(work, takeBack(work, call), { type: 'abandoned', reason });
	work.question.ending ??= failure(fault, isFromBranch);
}
