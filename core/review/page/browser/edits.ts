import { showProblem } from './bar';
import { all, create } from './dom';
import { ask } from './link';

type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

const CONTROLS = '[name^=field], [name^=args]';

function firstValue(control: Control): string {
	if (!(control instanceof HTMLSelectElement)) return control.defaultValue;
	return [...control.options].find(({ defaultSelected }) => defaultSelected)?.value ?? '';
}

const isWhole = ({ name }: Control): boolean => name.startsWith('args');

function changeRow(control: Control): HTMLElement[] {
	const before = firstValue(control);
	const values = [create('ins', {}, control.value || '(empty)')];
	if (before && !isWhole(control)) values.unshift(create('del', {}, before));
	return [
		create('dt', {}, control.labels?.[0].firstChild?.textContent ?? ''),
		create('dd', {}, ...values),
	];
}

function undo(call: HTMLElement): void {
	for (const control of all<Control>(CONTROLS, call)) control.value = firstValue(control);
	showErrors({});
	showEdit(call);
	all('summary', call)[0].focus();
}

/** Says what was changed, outside the editor, so that it still shows once that is closed. */
export function showEdit(call: HTMLElement): void {
	const controls = all<Control>(CONTROLS, call);
	const changed = controls.filter((control) => control.value !== firstValue(control));
	// An edit is made either in the fields or in the JSON, so that neither is lost unseen.
	for (const control of controls)
		control.disabled = changed.length > 0 && isWhole(control) !== isWhole(changed[0]);
	call.classList.toggle('edited', changed.length > 0);
	call.querySelector('.edit')?.remove();
	if (changed.length === 0) return;
	call
		.querySelector('.editor')
		?.after(
			create(
				'div',
				{ className: 'edit' },
				create('p', {}, 'Edited. If you accept, the call runs with this change:'),
				create('dl', {}, ...changed.flatMap(changeRow)),
				create('button', { type: 'button', onclick: () => undo(call) }, 'Undo the edit'),
			),
		);
}

/** Puts each error at its control, and goes to the first. */
export function showErrors(errors: Record<string, string>): void {
	for (const line of all('.error')) {
		const name = line.id.replace(/-error$/, '');
		const error = errors[name] ?? '';
		document.getElementById(name)?.setAttribute('aria-invalid', String(Boolean(error)));
		line.replaceChildren(error);
	}
	const invalid = all('[aria-invalid=true]');
	for (const details of all<HTMLDetailsElement>('details'))
		if (invalid.some((control) => details.contains(control))) details.open = true;
	(invalid[0]?.querySelector<HTMLElement>('input:not([type=hidden])') ?? invalid[0])?.focus();
	invalid[0]?.scrollIntoView({ block: 'center' });
}

export async function fetchEditor(opener: HTMLButtonElement): Promise<void> {
	const call = opener.closest('.call');
	const { status, reply } = await ask(location.href, new URLSearchParams({ open: opener.value }));
	if (status !== 200 || !reply.html)
		return showProblem('This call cannot be edited at the moment. Try again, or reload the page.');
	if (!opener.isConnected) return;
	showProblem('');
	opener.outerHTML = reply.html;
	call?.querySelector('summary')?.focus();
}
