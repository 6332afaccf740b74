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

function statementFor(question: string): string {
	const [, amount, order] = /refund of (\d+) for order (\d+)/i.exec(question) ?? [];
	if (order) return `INSERT INTO refunds (order_id, amount) VALUES (${order}, ${amount})`;
	if (/delete the cancelled/i.test(question))
		return "DELETE FROM orders WHERE status = 'cancelled'";
	return 'SELECT status, count(*) AS orders FROM orders GROUP BY status';
}

/** Not a language model: it picks calls by keyword, one step for each "then", and repeats their results. */
export function demoScript({ question, turn, results, tools }: Conversation): Step {
	const has = (tool: string): boolean => tools.some(({ name }) => name === tool);
	if (!has('list_tickets') && !has('execute_sql'))
		return {
			text: 'The scripted model knows only the demo helpdesk and database. Start with --provider for a real model.',
		};
	const step = question.split(/\bthen\b/i)[turn];
	if (!step) return { text: results.join('\n') };
	if (has('list_tickets')) return { calls: callsFor(step) };
	return { calls: [{ name: 'execute_sql', args: { sql: statementFor(step) } }] };
}
