import { type Html, markup } from '../html';
import { errorAt, fieldRow, textBox } from './controls';
import type { Draft } from './draft';
import { changeTo, fieldsOf, jsonBoxOf } from './fields';
import type { Slot } from './slots';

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
	const json = markup`<div class="field whole"><label for="${box.name}"><b>Arguments as JSON</b></label>${textBox(box, draft)}${errorAt(box.name, draft)}</div>`;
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
