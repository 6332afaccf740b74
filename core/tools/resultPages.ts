import type { SettledCall } from '../calls/call';
import type { Asked } from '../run/work';
import { safeEnd, shorten } from '../text';
import { CALL_TOOL, READ_RESULT } from './builtInTools';

/** Enough of a shortened result to say what it was, and whether the call ran. */
const KEPT_CHARACTERS = 200;

export function pageSizeOf({ question, toolbox }: Asked): number {
	return question.conversation.pageCharacters ?? toolbox.setup.agent.resultCharacters;
}

function howToRead({ toolbox }: Asked, id: string, page: number): string {
	if (!toolbox.builtIns().includes(READ_RESULT)) return '';
	const via = toolbox.searches ? ` (through ${CALL_TOOL.name})` : '';
	return ` To read on, call ${READ_RESULT.name}${via} with ${JSON.stringify({ id, page })}.`;
}

/** One page of a long result, with a note on what is missing and how to get it. */
export function pageOf(asked: Asked, id: string, text: string, page: number): string {
	const size = pageSizeOf(asked);
	const pages = Math.ceil(text.length / size);
	if (page > pages) return `That result has only ${pages} pages.`;
	const end = safeEnd(text, page * size);
	const shown = text.slice(safeEnd(text, (page - 1) * size), end);
	if (page === pages) return `${shown}\n[Page ${page} of ${pages}: the end of the result.]`;
	return `${shown}\n[Cut: page ${page} of ${pages}, ${text.length - end} more characters.${howToRead(asked, id, page + 1)}]`;
}

/** What is left of an old result in a context window that is full. */
export function shortenedResult(asked: Asked, { id, result }: SettledCall): string {
	return `${shorten(result, KEPT_CHARACTERS)}\n[Cut to fit the context window.${howToRead(asked, id, 1)}]`;
}
