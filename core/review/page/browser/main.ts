// The page works without this script, which adds what needs no reload: counts, edits and following the run.
import { lockUntilStill, showProblem } from './bar';
import { countDown } from './countdown';
import { all } from './dom';
import { fetchEditor, showEdit } from './edits';
import { FOLLOWED } from './follow';
import { markAnswered, markCalls, showTally, tallyMarks } from './marks';
import { sendVote } from './vote';

function decide(form: HTMLFormElement, button: string): void {
	const body = new URLSearchParams({ submit: button });
	new FormData(form).forEach((value, name) => body.append(name, String(value)));
	const accepted = Number(button !== 'reject');
	void sendVote(body, button === 'choices' ? tallyMarks() : { accepted, rejected: 1 - accepted });
}

function enhance(form: HTMLFormElement): void {
	form.classList.add('scripted');
	form.addEventListener('submit', (event) => {
		event.preventDefault();
		const button = event.submitter;
		if (!(button instanceof HTMLButtonElement)) return;
		showProblem('');
		if (button.name === 'mark') markCalls(button.value);
		else if (button.name === 'open') void fetchEditor(button);
		else if (button.name === 'submit') decide(form, button.value);
	});
	form.addEventListener('input', ({ target }) => {
		if (!(target instanceof HTMLElement)) return;
		const call = target.closest<HTMLElement>('.call');
		const question = target.closest('.question');
		showProblem('');
		if (question) markAnswered(question);
		else if (target.closest('.choice')) showTally();
		else if (call) showEdit(call);
	});
	showTally();
	if (location.hash.endsWith(FOLLOWED)) lockUntilStill();
}

all<HTMLFormElement>('form').forEach(enhance);
all('#countdown').forEach(countDown);
