import type { Conversation, Step } from '../../standIns/models/dialect';

type Calls = NonNullable<Step['calls']>;

export const TICKET_EXAMPLES = [
	'Which tickets are open?',
	'Is T-101 closed?',
	'Close it: the router was replaced.',
	'What did I ask before?',
	'Create a ticket: the lift is stuck.',
	'Show T-102, then close T-102: the paper was removed.',
];

const idsIn = (text: string): string[] => text.toUpperCase().match(/\bT-\d+/g) ?? [];

/** `earlier` holds what was said before this step, in which "it" is looked up. */
function callsFor(step: string, earlier: string[]): Calls | undefined {
	const [request, ...rest] = step.split(':');
	const detail = rest.join(':').trim();
	if (/^\W*(please )?(create a (new )?|open a new |new )ticket/i.test(request))
		return [{ name: 'create_ticket', args: { title: detail || step } }];

	const ids = idsIn(request);
	if (ids.length === 0 && /\b(it|that ticket)\b/i.test(request))
		ids.push(...earlier.flatMap(idsIn).slice(-1));
	if (/^\W*(please |can you )?close\b/i.test(request)) {
		const resolution = detail || 'Solved.';
		if (ids.length === 0) return undefined;
		return ids.map((id) => ({ name: 'close_ticket', args: { id, resolution } }));
	}
	if (!/^\W*(please )?(show|list|is|are|was|which|what|how)\b/i.test(request)) return undefined;
	if (ids.length > 0) return ids.map((id) => ({ name: 'get_ticket', args: { id } }));
	if (!/\btickets\b/i.test(request)) return undefined;
	const status = /\b(open|closed)\b/i.exec(request)?.[0].toLowerCase();
	return [{ name: 'list_tickets', args: status ? { status } : {} }];
}

/** Takes one step for each "then", and repeats their results. */
export function helpdeskStep({ question, texts, turn, results }: Conversation): Step | undefined {
	// A memory puts earlier questions and their answers first, in turns.
	const asked = texts.slice(0, texts.lastIndexOf(question)).filter((_, place) => place % 2 === 0);
	if (/^what did I (just )?ask/i.test(question))
		return { text: asked.length > 0 ? `You asked: ${asked.at(-1)}` : 'I remember no question.' };

	const steps = question.split(/\bthen\b/i);
	const plan = steps.map((step, place) => callsFor(step, [...asked, ...steps.slice(0, place)]));
	if (plan.includes(undefined)) return undefined;
	return turn < plan.length ? { calls: plan[turn] } : { text: results.join('\n') };
}
