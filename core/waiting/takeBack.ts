import { applyEvent } from '../calls/applyEvent';
import type { Call } from '../calls/call';
import { warn } from '../run/state';
import type { Work } from '../run/work';
import { entryOf } from './board';

/** Takes a call off the board, with the votes that it got there. Its links no longer cover it. */
export function takeBack(work: Work, call: Call): Call {
	const { board } = work.host;
	const entry = entryOf(board, call.id);
	delete board.entries[call.id];
	if (!entry || !('posting' in entry)) return call;
	const { votes, voidVotes, askedOf, missed } = entry.posting;
	if (missed.length > 0 && askedOf.length > 0)
		warn(work.question, `The request for approval did not reach: ${missed.join(', ')}.`);
	// An editor's vote came with the call, and so may a standing one have before. Those are on record.
	const carried = call.state === 'waiting' ? call.on.votes : [];
	const recorded = [...carried, ...call.votes.filter(({ isStanding }) => isStanding)];
	const fresh = [...voidVotes, ...votes].filter(
		({ by, at }) => !recorded.some((known) => known.by.id === by.id && known.at === at),
	);
	return applyEvent(work, call, { type: 'voted', votes: fresh, askedOf });
}
