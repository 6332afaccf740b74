import { all, setText } from './dom';
import type { Tally } from './link';

const count = (amount: number): string => amount.toLocaleString('en-US');

/** What `submit=choices` would do. A call with no mark is rejected. */
export function tallyMarks(): Tally & { unmarked: number } {
	const total = all('.choice').length;
	const marked = all<HTMLInputElement>('.choice :checked');
	const accepted = marked.filter(({ value }) => value === 'accept').length;
	return { accepted, rejected: total - accepted, unmarked: total - marked.length };
}

function tallyInWords({ accepted, rejected }: Tally): string {
	if (rejected === 0) return `Accept all ${count(accepted)} calls`;
	if (accepted === 0) return `Reject all ${count(rejected)} calls`;
	return `Accept ${count(accepted)}, reject ${count(rejected)}`;
}

/** Makes the submit button say what it will do. */
export function showTally(): void {
	const [button] = all('button[value=choices]');
	if (!button) return;
	const tally = tallyMarks();
	const isBlank = tally.unmarked === tally.accepted + tally.rejected;
	button.textContent = isBlank ? 'Mark the calls to decide' : tallyInWords(tally);
	button.classList.toggle('accept', tally.accepted > 0);
	button.classList.toggle('reject', !isBlank && tally.accepted === 0);
	all('#unmarked')[0].hidden = isBlank || tally.unmarked === 0;
	setText('#unmarked span', `${count(tally.unmarked)} with no mark will be rejected.`);
}

/** `mark` is the value of a button, as `draftAfter` reads it when there is no script. */
export function markCalls(mark: string): void {
	const [choice, reach] = mark.split(' ');
	for (const group of all(['all', 'rest'].includes(reach) ? '.choice' : `#tool${reach} .choice`)) {
		if (reach === 'rest' && group.querySelector(':checked')) continue;
		all<HTMLInputElement>(`[value=${choice}]`, group)[0].checked = true;
	}
	showTally();
}
