import { BUSY, setLock, showProblem } from './bar';
import { all, pause, setText } from './dom';
import { showErrors } from './edits';
import { BY_MESSAGE, follow, isOver, showWatched } from './follow';
import {
	type Answer,
	ask,
	type Reply,
	startWatch,
	type Tally,
	type Watch,
	WATCH_TIMEOUT_MS,
} from './link';
import { sayWhatFollows, showNotice } from './notice';

const RETRY_MS = 300;
const SLOWEST_RETRY_MS = 2_000;
const MOST_FAILURES = 10;
const LONGEST_FAILING_MS = 45_000;

/** It outlasts a press, since the next press may meet the decision of this one. */
let mayHaveCounted = false;
let watch: Watch | undefined;
const hadQuestion = all('.question').length > 0;

function whatBecameOfVote({ yourVote }: Reply, sent: Tally): string {
	if (!yourVote) return 'Your decision was not recorded.';
	const { accepted, rejected } = yourVote;
	const [yes, no] = hadQuestion
		? ['accepted or answered', 'rejected or declined']
		: ['accepted', 'rejected'];
	const earlier = `this link had already ${yes} ${accepted} and ${no} ${rejected}.`;
	if (!mayHaveCounted) return `Your decision was not recorded: ${earlier}`;
	const isSame = accepted === sent.accepted && rejected === sent.rejected;
	return isSame ? 'Your decision is recorded.' : `Your last press changed nothing: ${earlier}`;
}

async function showClosed({ kind, reply }: Answer, sent: Tally, watching: Watch): Promise<void> {
	if (kind === 'ours') {
		const isUnknown = mayHaveCounted && !reply.reports;
		const yours = isUnknown
			? 'Your earlier press may have counted.'
			: whatBecameOfVote(reply, sent);
		showNotice({ ...reply, message: `${reply.message} ${yours}` });
		if (!isOver(reply)) sayWhatFollows(BY_MESSAGE);
		if (reply.phase === 'running') await showWatched(watching, WATCH_TIMEOUT_MS);
		return watching.stop();
	}
	showNotice({
		title: 'No longer waiting',
		message: mayHaveCounted
			? 'The reply to your decision was lost on the way, so it may well have counted.'
			: 'This request was already decided, has expired, or its workflow has ended. Your decision was not recorded.',
	});
	const progress = await showWatched(watching);
	if (progress && mayHaveCounted)
		setText(
			'.notice > p',
			'The reply to your decision was lost on the way. This is what became of the request.',
		);
}

function handBack(problem: string, errors: Reply['errors'] = {}): void {
	if (!mayHaveCounted) watch?.stop();
	setLock('sending', false);
	showProblem(problem);
	showErrors(errors);
}

/** After a lost reply, the watch from before it may be the only witness of what followed. */
async function currentWatch(): Promise<Watch> {
	const isUseful = watch?.isPending || (mayHaveCounted && isOver((await watch?.result) ?? {}));
	if (!watch || !isUseful) watch = await startWatch();
	return watch;
}

/** Sending again is safe, since only a link's first decision counts. */
export async function sendVote(body: URLSearchParams, sent: Tally): Promise<void> {
	setLock('sending', true);
	showProblem('');
	setText('#countdown', 'Sending your decision…');
	let failures = 0;
	let giveUpAt = Date.now() + LONGEST_FAILING_MS;
	for (let tries = 1; failures < MOST_FAILURES && Date.now() < giveUpAt; tries++) {
		const watching = await currentWatch();
		const answer = await ask(location.href, body);
		const { kind, status, reply } = answer;
		if (reply.decided && reply.next) {
			showNotice(reply);
			return follow(reply.next, watching);
		}
		if (status === 413 || (kind === 'ours' && status === 400))
			return handBack(reply.reason ?? 'The submission is too large.', reply.errors);
		if (kind === 'ours' || kind === 'gone') return showClosed(answer, sent, watching);
		if (kind === 'busy') giveUpAt = Date.now() + LONGEST_FAILING_MS;
		else failures++;
		// n8n refuses with 409 or 500 before it resumes. A lost reply or a proxy's error leaves that open.
		mayHaveCounted ||= status === 0 || status > 500;
		const busyWords = mayHaveCounted
			? 'The workflow is running. Finding out whether your decision arrived…'
			: BUSY;
		setText('#countdown', kind === 'busy' ? busyWords : 'No reply yet. Sending again…');
		await pause(kind === 'busy' ? Math.min(tries * RETRY_MS, SLOWEST_RETRY_MS) : RETRY_MS);
	}
	handBack(
		mayHaveCounted
			? 'n8n cannot be reached, and your decision may or may not have arrived. Try again: it can only count once.'
			: 'Your decision was not recorded, because n8n could not take it. You can try again.',
	);
}
