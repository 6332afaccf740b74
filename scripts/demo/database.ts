import { DatabaseSync } from 'node:sqlite';
import type { ServedTool } from '../standIns/mcpServer';

const TABLES = `
	CREATE TABLE orders (id INTEGER PRIMARY KEY, status TEXT, total INTEGER);
	CREATE TABLE refunds (order_id INTEGER, amount INTEGER);
	INSERT INTO orders VALUES (1001, 'open', 80), (1002, 'open', 450), (1003, 'cancelled', 35);`;

/** A shop's database that lives in memory. */
export function databaseTools(): ServedTool[] {
	const database = new DatabaseSync(':memory:');
	database.exec(TABLES);
	return [
		{
			name: 'execute_sql',
			description:
				'Runs one SQLite statement on orders (id, status, total) and refunds (order_id, amount).',
			annotations: { destructiveHint: true },
			inputSchema: { type: 'object', properties: { sql: { type: 'string' } }, required: ['sql'] },
			run({ sql }) {
				const statement = database.prepare(String(sql));
				return statement.columns().length > 0
					? JSON.stringify(statement.all())
					: `Rows changed: ${statement.run().changes}`;
			},
		},
	];
}
