import { shorten } from '../../text';
import { type Html, markedText, markup } from '../html';
import type { Draft } from './draft';
import { changeTo, type Field, fieldsOf, jsonBoxOf, pathInWords } from './fields';
import type { Slot } from './slots';

const LONGEST_HINT = 200;
const MOST_ROWS = 14;
const CHARACTERS_A_ROW = 32;

function attributes(name: string, { errors }: Draft): Html {
	return markup`id="${name}" name="${name}" aria-describedby="${name}-error"${errors?.[name] !== undefined && markup` aria-invalid="true"`}`;
}

function errorAt(name: string, { errors }: Draft): Html {
	return markup`<p class="error" id="${name}-error">${errors?.[name]}</p>`;
}

/** HTML drops a line break that opens a text area, so one is given for it to drop. */
function textBox({ name, text }: Pick<Field, 'name' | 'text'>, draft: Draft): Html {
	const lines = text.split('\n', MOST_ROWS);
	const rows = lines.reduce((sum, line) => sum + 1 + Math.floor(line.length / CHARACTERS_A_ROW), 0);
	return markup`<textarea ${attributes(name, draft)} rows="${Math.min(rows, MOST_ROWS)}" spellcheck="false" autocapitalize="off" autocorrect="off">\n${draft.form.get(name) ?? text}</textarea>`;
}

function control(field: Field, draft: Draft): Html {
	const { name, kind, text, options, isRequired } = field;
	const held = draft.form.get(name) ?? text;
	if (kind === 'number') return markup`<input ${attributes(name, draft)} value="${held}">`;
	if (kind !== 'choice') return textBox(field, draft);
	const offered = isRequired && text ? options : ['', ...options];
	return markup`<select ${attributes(name, draft)}>${offered.map(
		(option) =>
			markup`<option value="${option}"${option === held && markup` selected`}>${option || '(left out)'}</option>`,
	)}</select>`;
}

function fieldRow(field: Field, draft: Draft): Html {
	const { name, path, kind, hint, isRequired } = field;
	return markup`<div class="field"><label for="${name}">${markedText(pathInWords(path))}</label>${!isRequired && ' (optional)'}${kind === 'json' && ' (as JSON)'}
${hint && markup`<p class="hint">${markedText(shorten(hint, LONGEST_HINT))}</p>`}${control(field, draft)}${errorAt(name, draft)}</div>`;
}

export function reasonField(name: string, label: string, { form }: Draft): Html {
	return markup`<label class="field">${label}<textarea name="${name}" rows="2" maxlength="2000">${form.get(name)}</textarea></label>`;
}

/** A table's row has room for the first word only. */
function editorLabel({ call }: Slot, isOneOfMany: boolean): Html {
	return call.allowEdits
		? markup`Edit<span class="rest"> the arguments${isOneOfMany && ' or give a reason'}</span>`
		: markup`Reason<span class="rest"> for rejecting</span>`;
}

/** The fields, the JSON and, for one of several calls, its own reason. */
export function editor(slot: Slot, draft: Draft, isOneOfMany: boolean): Html {
	const { call, position } = slot;
	const reasonName = `reason${position}`;
	const reason = isOneOfMany && reasonField(reasonName, 'Reason, if you reject this call', draft);
	const isAskedFor = draft.opened === position || Boolean(draft.form.get(reasonName));
	const frame = (isOpen: boolean, content: Html): Html =>
		markup`<details class="editor"${isOpen && markup` open`}><summary>${editorLabel(slot, isOneOfMany)}</summary>${content}</details>`;
	if (!call.allowEdits) return reason ? frame(isAskedFor, reason) : markup``;
	const fields = fieldsOf(slot);
	const box = jsonBoxOf(slot);
	const isInUse = (each: typeof box): boolean =>
		changeTo(each, draft.form) !== undefined || draft.errors?.[each.name] !== undefined;
	const json = markup`<div class="field whole"><label for="${box.name}">Arguments as JSON</label>${textBox(box, draft)}${errorAt(box.name, draft)}</div>`;
	const wayOut = markup`<details${isInUse(box) && markup` open`}><summary>Use JSON instead</summary>${json}</details>`;
	return frame(
		isAskedFor || [box, ...fields].some(isInUse),
		markup`${fields.map((field) => fieldRow(field, draft))}${fields.length > 0 ? wayOut : json}${reason}`,
	);
}

/** For editors that would make the page too heavy: each is sent when it is asked for. */
export function editorOnRequest(slot: Slot, draft: Draft, isOneOfMany: boolean): Html {
	const { position } = slot;
	const isSent =
		draft.opened === position || ['args', 'reason'].some((name) => draft.form.has(name + position));
	if (isSent) return editor(slot, draft, isOneOfMany);
	return markup`<button class="opener" name="open" value="${position}" formaction="#call${position}">${editorLabel(slot, isOneOfMany)}</button>`;
}
