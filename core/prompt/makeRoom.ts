import { isSettled, type SettledCall } from '../calls/call';
import { latestCalls, replaceResult, settledCalls, warn } from '../run/state';
import type { Asked, Work } from '../run/work';
import { wholeResultOf } from '../storage/readResults';
import { pageOf, pageSizeOf, shortenedResult } from '../tools/resultPages';
import { shownResult } from './shownResult';

/** About what an image costs, in characters of text. */
const IMAGE_CHARACTERS = 6_000;
/** Less than this is not worth the note that would replace it. */
const SMALLEST_PAGE = 500;

const sum = (sizes: number[]): number => sizes.reduce((total, size) => total + size, 0);

function sizeShown(asked: Asked, call: SettledCall): number {
	const { text, images } = shownResult(asked, call);
	return text.length + images.length * IMAGE_CHARACTERS;
}

/** Returns how many characters that saves. */
function replace(asked: Asked, call: SettledCall, text: string): number {
	const saved = sizeShown(asked, call) - text.length;
	if (saved <= 0) return 0;
	replaceResult(asked.question, call, text);
	return saved;
}

/** The results of the last turn have not been read yet, so they keep a first page. */
async function cutToPages(asked: Work, calls: SettledCall[], excess: number): Promise<number> {
	const room = sum(calls.map((call) => sizeShown(asked, call))) - excess;
	const share = Math.max(SMALLEST_PAGE, Math.floor(room / calls.length));
	asked.question.conversation.pageCharacters = Math.min(share, pageSizeOf(asked));
	const long = calls.filter((call) => sizeShown(asked, call) > share);
	let saved = 0;
	for (const call of long) {
		const whole = (await wholeResultOf(asked, call)) ?? call.result;
		saved += replace(asked, call, pageOf(asked, call.id, whole, 1));
	}
	return saved;
}

/** Halves what the results take, the oldest first. */
async function shortenResults(asked: Work, total: number): Promise<boolean> {
	const latest = latestCalls(asked.question).filter(isSettled);
	const older = settledCalls(asked.question).filter((call) => !latest.includes(call));
	let saved = 0;
	for (const call of older)
		if (saved < total / 2) saved += replace(asked, call, shortenedResult(asked, call));
	if (saved < total / 4 && latest.length > 0)
		saved += await cutToPages(asked, latest, total / 2 - saved);
	if (saved > 0) warn(asked.question, "Results were shortened to fit the model's context window.");
	return saved > 0;
}

function forgetOlderHalf({ question }: Asked): boolean {
	const { history } = question;
	if (history.length === 0) return false;
	const kept = history.findIndex(({ role }, at) => role === 'user' && at >= history.length / 2);
	question.history = kept < 0 ? [] : history.slice(kept);
	warn(question, "The memory's oldest messages were left out to fit the model's context window.");
	return true;
}

/** Shrinks a conversation that a model found too long. The window's size is not known, so it may take a few goes. */
export async function makeRoom(asked: Work): Promise<boolean> {
	const results = sum(settledCalls(asked.question).map((call) => sizeShown(asked, call)));
	const memory = sum(asked.question.history.map(({ text }) => text.length));
	return (results > memory && (await shortenResults(asked, results))) || forgetOlderHalf(asked);
}
