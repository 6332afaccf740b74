import type { Conversation, Step } from '../../standIns/models/dialect';

function statementFor(question: string): string | undefined {
	const [, amount, order] = /^record a refund of (\d+) for order (\d+)/i.exec(question) ?? [];
	if (order) return `INSERT INTO refunds (order_id, amount) VALUES (${order}, ${amount})`;
	if (/^delete the cancelled/i.test(question))
		return "DELETE FROM orders WHERE status = 'cancelled'";
	if (/^how many orders/i.test(question))
		return 'SELECT status, count(*) AS orders FROM orders GROUP BY status';
	return undefined;
}

/** Answers the requests of the operations queue. */
export function ordersStep({ question, turn, results }: Conversation): Step | undefined {
	const sql = statementFor(question);
	if (!sql) return undefined;
	return turn === 0 ? { calls: [{ name: 'execute_sql', args: { sql } }] } : { text: results[0] };
}
