import { shorten } from '../../text';
import { type Html, markedText, markup } from '../html';
import { visibleLine } from '../visible';
import type { Draft } from './draft';
import { checkboxName, type Field } from './fields';

const LONGEST_HINT = 1_000;
const MOST_ROWS = 14;
const CHARACTERS_A_ROW = 32;

/** Addresses get a fitting keyboard and no type, since the browser's own check would hold up a rejection. */
const INPUTS: Partial<Record<Field['kind'], Html>> = {
	number: markup``,
	email: markup` inputmode="email" autocapitalize="off" spellcheck="false"`,
	url: markup` inputmode="url" autocapitalize="off" spellcheck="false"`,
	date: markup` type="date"`,
	dateTime: markup` type="datetime-local"`,
};

export function errorLink(name: string, { errors }: Draft, hasHint = false): Html {
	return markup`aria-describedby="${hasHint && `${name}-hint `}${name}-error"${errors?.[name] !== undefined && markup` aria-invalid="true"`}`;
}

export function errorAt(name: string, { errors }: Draft): Html {
	return markup`<p class="error" id="${name}-error">${errors?.[name]}</p>`;
}

type Box = Pick<Field, 'name' | 'text'> & Partial<Pick<Field, 'hint'>>;

function attributes({ name, hint }: Box, draft: Draft): Html {
	return markup`id="${name}" name="${name}" ${errorLink(name, draft, Boolean(hint))}`;
}

/** HTML drops a line break that opens a text area, so one is given for it to drop. */
export function textBox(box: Box, draft: Draft): Html {
	const lines = box.text.split('\n', MOST_ROWS);
	const rows = lines.reduce((sum, line) => sum + 1 + Math.floor(line.length / CHARACTERS_A_ROW), 0);
	return markup`<textarea ${attributes(box, draft)} rows="${Math.min(rows, MOST_ROWS)}" spellcheck="false" autocapitalize="off" autocorrect="off">\n${draft.form.get(box.name) ?? box.text}</textarea>`;
}

function control(field: Field, draft: Draft): Html {
	const { name, kind, text, options, isRequired } = field;
	const held = draft.form.get(name) ?? text;
	const input = INPUTS[kind];
	if (input) return markup`<input ${attributes(field, draft)}${input} value="${held}">`;
	if (kind !== 'choice') return textBox(field, draft);
	const blank = { text: '', title: isRequired ? 'Choose…' : '(left out)' };
	const offered = isRequired && text ? options : [blank, ...options];
	return markup`<select ${attributes(field, draft)}>${offered.map(
		(option) =>
			markup`<option value="${option.text}"${option.text === held && markup` selected`}>${visibleLine(option.title)}</option>`,
	)}</select>`;
}

/** A box with no tick is not sent, so a hidden value tells a form that came back from a fresh one. */
function checkboxes(field: Field, { form }: Draft): Html {
	const defaults = new Set(field.text.split('\n'));
	const boxes = field.options.map(({ text, title }, place) => {
		const name = checkboxName(field, place);
		const isTicked = form.has(field.name) ? form.has(name) : defaults.has(text);
		return markup`<label class="tick"><input type="checkbox" name="${name}"${isTicked && markup` checked`}><span>${markedText(title)}</span></label>`;
	});
	return markup`<input type="hidden" name="${field.name}">${boxes}`;
}

export function fieldRow(field: Field, draft: Draft, timeZone?: string): Html {
	const { name, label, kind, hint, isRequired } = field;
	const remarks = markup`${!isRequired && ' (optional)'}${kind === 'json' && ' (as JSON)'}${kind === 'dateTime' && ` (${timeZone} time)`}`;
	const hintLine =
		hint &&
		markup`<p class="hint" id="${name}-hint">${markedText(shorten(hint, LONGEST_HINT))}</p>`;
	if (kind === 'several')
		return markup`<fieldset class="field" id="${name}" ${errorLink(name, draft, Boolean(hint))}><legend><b>${markedText(label)}</b>${remarks}</legend>${hintLine}${checkboxes(field, draft)}${errorAt(name, draft)}</fieldset>`;
	return markup`<div class="field"><label for="${name}"><b>${markedText(label)}</b>${remarks}</label>
${hintLine}${control(field, draft)}${errorAt(name, draft)}</div>`;
}
