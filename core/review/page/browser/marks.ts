import { all, setText } from './dom';
import type { Tally } from './link';

const count = (amount: number): string => amount.toLocaleString('en-US');

const APPROVALS = '.tool:not(.question) .choice';

const marked = (mark: string): number => all(`.choice [value=${mark}]:checked`).length;

/** What `submit=choices` would do, with an answer counted as accepted. A call with no mark is rejected. */
export function tallyMarks(): Tally {
	const accepted = marked('accept') + marked('answer');
	return { accepted, rejected: all('.choice').length - accepted };
}

function tallyInWords(): string {
	const [accepted, answered, declined] = ['accept', 'answer', 'decline'].map(marked);
	const rejected = all(APPROVALS).length - accepted;
	const questions = all('.question').length;
	if (answered + declined < questions)
		return `Answer or decline ${questions === 1 ? 'the' : 'each'} question first`;
	if (all('.choice :checked').length === 0) return 'Mark the calls to decide';
	if (questions + rejected === 0) return `Accept all ${count(accepted)} calls`;
	if (questions + accepted === 0) return `Reject all ${count(rejected)} calls`;
	return Object.entries({ accept: accepted, reject: rejected, answer: answered, decline: declined })
		.filter(([, amount]) => amount > 0)
		.map(([verb, amount]) => `${verb} ${count(amount)}`)
		.join(', ')
		.replace(/^./, (first) => first.toUpperCase());
}

/** Makes the submit button say what it will do. */
export function showTally(): void {
	const [button] = all('button[value=choices]');
	if (!button) return;
	const isBlank = all('.choice :checked').length === 0;
	const isReady = !isBlank && marked('answer') + marked('decline') === all('.question').length;
	const { accepted } = tallyMarks();
	const unmarked = all(APPROVALS).length - marked('accept') - marked('reject');
	button.textContent = tallyInWords();
	button.classList.toggle('accept', isReady && accepted > 0);
	button.classList.toggle('reject', isReady && accepted === 0);
	all('#unmarked')[0].hidden = isBlank || unmarked === 0;
	setText('#unmarked span', `${count(unmarked)} with no mark will be rejected.`);
}

/** Whoever fills a form in means to answer, unless they have said otherwise. */
export function markAnswered(question: Element): void {
	const [answer] = all<HTMLInputElement>('.choice [value=answer]', question);
	if (answer && !question.querySelector('.choice :checked')) answer.checked = true;
	showTally();
}

/** `mark` is the value of a button, as `draftAfter` reads it when there is no script. */
export function markCalls(mark: string): void {
	const [choice, reach] = mark.split(' ');
	for (const group of all(['all', 'rest'].includes(reach) ? APPROVALS : `#tool${reach} .choice`)) {
		if (reach === 'rest' && group.querySelector(':checked')) continue;
		all<HTMLInputElement>(`[value=${choice}]`, group)[0].checked = true;
	}
	showTally();
}
