import { pause } from './dom';
import { ask, type Progress, startWatch, type Watch } from './link';
import { sayWhatFollows, showProgress } from './notice';

/** Tells the next page that it was not opened by hand. */
export const FOLLOWED = '#followed';
export const BY_MESSAGE = 'Any further request comes by message.';

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 15_000;
const REWATCH_MS = 2_000;
const LAST_WORD_MS = 5_000;

export function isOver({ phase }: Partial<Progress>): boolean {
	return phase !== undefined && phase !== 'parked' && phase !== 'running';
}

/** Shows what the watch finds within that time. */
export async function showWatched(
	watch: Watch,
	withinMs = LAST_WORD_MS,
): Promise<Progress | undefined> {
	const progress = await Promise.race([watch.result, pause(withinMs)]);
	if (progress) showProgress(progress.html);
	return progress;
}

function lastWords(progress: Progress | undefined): string {
	if (!progress)
		return `This page can follow the run no further, and shows the last that it saw. ${BY_MESSAGE}`;
	return isOver(progress) ? 'There is nothing more for you to decide.' : BY_MESSAGE;
}

/** Shows how the calls end, until this approver has another request or the run is over. */
export async function follow(next: string, firstWatch: Watch): Promise<void> {
	let watch = firstWatch;
	let progress: Progress | undefined;
	for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(pauseMs * 1.5, LONGEST_PAUSE_MS)) {
		const { kind, status, reply } = await ask(next);
		if (reply.calls?.length) return location.assign(next + FOLLOWED);
		if (kind === 'gone' || (kind === 'ours' && status >= 400)) {
			const isSettled = progress?.reports.every(({ state }) => state === 'ended');
			const last = (await showWatched(watch)) ?? (isSettled ? progress : undefined);
			watch.stop();
			return sayWhatFollows(lastWords(last));
		}
		sayWhatFollows(
			kind === 'failed'
				? `n8n cannot be reached at the moment. ${BY_MESSAGE}`
				: 'Keep this page open: if you have a next request, it appears here.',
		);
		const found = await showWatched(watch, pauseMs);
		if (found && isOver(found)) return sayWhatFollows(lastWords(found));
		progress = found ?? progress;
		if (watch.isPending) continue;
		// Between the polls of a task there are only a few seconds in which n8n takes a watch.
		if (!found) await pause(kind === 'failed' ? pauseMs : Math.min(pauseMs, REWATCH_MS));
		watch = await startWatch();
	}
}
