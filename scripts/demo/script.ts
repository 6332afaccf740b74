import type { Conversation, Step } from '../standIns/models/dialect';

function callsFor(question: string): NonNullable<Step['calls']> {
	const ids = question.toUpperCase().match(/T-\d+/g) ?? [];
	const detail = question.split(':').slice(1).join(':').trim();
	if (ids.length > 0 && /close/i.test(question))
		return ids.map((id) => ({
			name: 'close_ticket',
			args: { id, resolution: detail || 'Solved.' },
		}));
	if (ids.length > 0) return ids.map((id) => ({ name: 'get_ticket', args: { id } }));
	if (/create|new ticket/i.test(question))
		return [{ name: 'create_ticket', args: { title: detail || question } }];
	return [{ name: 'list_tickets', args: /open/i.test(question) ? { status: 'open' } : {} }];
}

/** Not a language model: it picks helpdesk calls by keyword, one step for each "then", and repeats their results. */
export function helpdeskScript({ question, turn, results, tools }: Conversation): Step {
	if (!tools.some(({ name }) => name === 'list_tickets'))
		return {
			text: 'The scripted model knows only the demo helpdesk. Start with --provider for a real model.',
		};
	const step = question.split(/\bthen\b/i)[turn];
	return step ? { calls: callsFor(step) } : { text: results.join('\n') };
}
