import { inTurn } from '../../timeLimit';
import { type Html, markup } from '../html';
import { argumentList, argumentName, plainValue, textPairs } from './argumentList';
import { background, choice, type Drawing, editorFor } from './callParts';
import type { Slot } from './slots';

const FEWEST_ROWS = 3;
const MOST_NAMES = 30;
const MOST_COLUMNS = 3;
const LONGEST_CELL = 80;
/** The browser lays out only the tables that are in view. */
const ROWS_A_TABLE = 50;

/** The arguments in which the calls differ, if those are few and short enough for a table. */
export function columnsOf(slots: Slot[]): string[] | undefined {
	const everyArgs = slots.map(({ call }) => call.args);
	const names = [...new Set(everyArgs.flatMap(Object.keys))];
	if (slots.length < FEWEST_ROWS || names.length > MOST_NAMES || textPairs(everyArgs[0]).length > 0)
		return undefined;
	const columns: string[] = [];
	for (const name of names) {
		const cells = new Set(
			everyArgs.map((args) => (Object.hasOwn(args, name) ? JSON.stringify(args[name]) : '')),
		);
		if (cells.size === 1) continue;
		if ([...cells].some((cell) => cell.length > LONGEST_CELL)) return undefined;
		columns.push(name);
	}
	return columns.length <= MOST_COLUMNS ? columns : undefined;
}

function row(slot: Slot, columns: string[], drawing: Drawing, ownBackground: Html | false): Html {
	const { call, position } = slot;
	const across = (name: string, content: Html | false): Html | false =>
		content && markup`<tr class="${name}"><td colspan="${columns.length + 2}">${content}</td></tr>`;
	const cells = columns.map(
		(name) =>
			markup`<td>${Object.hasOwn(call.args, name) ? plainValue(call.args[name]) : markup`<i>left out</i>`}</td>`,
	);
	return markup`<tbody class="call" id="call${position}">${across('background', ownBackground)}<tr class="values"><th scope="row">${position + 1}</th>${cells}<td>${choice(slot, drawing)}</td></tr>${across('editing', editorFor(slot, drawing))}</tbody>`;
}

/** What the calls share is said once, above the table. */
export async function callTable(
	slots: Slot[],
	columns: string[],
	drawing: Drawing,
	hasOwnBackgrounds: boolean,
): Promise<Html> {
	const { args, fixedArgNames = [] } = slots[0].call;
	const shared = Object.entries(args).filter(([name]) => !columns.includes(name));
	const head = markup`<thead><tr><th scope="col" class="number">Call</th>${columns.map((name) => markup`<th scope="col">${argumentName(name, fixedArgNames)}</th>`)}${drawing.isViewOnly ? markup`<td></td>` : markup`<th scope="col" class="decision">Decision</th>`}</tr></thead>`;
	const tables: Html[] = [];
	for (let start = 0; start < slots.length; start += ROWS_A_TABLE) {
		const rows = await inTurn(() =>
			slots
				.slice(start, start + ROWS_A_TABLE)
				.map((slot) => row(slot, columns, drawing, hasOwnBackgrounds && background(slot.call))),
		);
		tables.push(markup`<div class="rows"><table>${head}${rows}</table></div>`);
	}
	return markup`${shared.length > 0 && markup`<div class="shared"><h3>Arguments of every call below</h3>${argumentList(Object.fromEntries(shared), fixedArgNames, drawing.differ)}</div>`}${tables}`;
}
