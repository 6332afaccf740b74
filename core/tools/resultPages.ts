import { safeEnd } from '../text';
import { CALL_TOOL, READ_RESULT } from './builtInTools';
import type { Toolbox } from './toolbox';

/** One page of a long result, with a note on what is missing and how to get it. */
export function pageOf(toolbox: Toolbox, id: string, text: string, page: number): string {
	const size = toolbox.setup.agent.resultCharacters;
	const pages = Math.ceil(text.length / size);
	if (page > pages) return `That result has only ${pages} pages.`;
	const end = safeEnd(text, page * size);
	const shown = text.slice(safeEnd(text, (page - 1) * size), end);
	if (page === pages) return `${shown}\n[Page ${page} of ${pages}: the end of the result.]`;
	const via = toolbox.searches ? ` (through ${CALL_TOOL.name})` : '';
	const readOn = toolbox.builtIns().includes(READ_RESULT)
		? ` To read on, call ${READ_RESULT.name}${via} with ${JSON.stringify({ id, page: page + 1 })}.`
		: '';
	return `${shown}\n[Cut: page ${page} of ${pages}, ${text.length - end} more characters.${readOn}]`;
}
