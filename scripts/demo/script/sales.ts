import type { Conversation, Step } from '../../standIns/models/dialect';

/** A label, and then amounts in dollars. */
type Row = [string, ...number[]];

interface Topic {
	pattern: RegExp;
	sql: string;
	columns: string[];
	chart?: { type: string; title: string };
	finding(rows: Row[]): string;
}

const dollars = (amount: number): string => `$${amount.toLocaleString('en-US')}`;
const change = (now: number, before: number): string =>
	`${now < before ? 'down' : 'up'} ${Math.abs((now / before - 1) * 100).toFixed(1)}%`;
const total = (rows: Row[], column: number): number =>
	rows.reduce((sum, row) => sum + Number(row[column]), 0);

const monday = (weeksAgo: number): string =>
	`date('now', 'localtime', 'weekday 0', '-${6 + 7 * weeksAgo} days')`;
const between = (from: number, to: number): string =>
	`day >= ${monday(from)} AND day < ${monday(to)}`;

const TOPICS: Topic[] = [
	{
		pattern: /each region/i,
		sql: `SELECT region, sum(revenue) FILTER (WHERE ${between(1, 0)}) AS last_week,
			sum(revenue) FILTER (WHERE ${between(2, 1)}) AS week_before
			FROM sales GROUP BY region ORDER BY last_week DESC`,
		columns: ['Region', 'Last week', 'Week before'],
		chart: { type: 'bar', title: 'Revenue by region, in dollars' },
		finding: (rows) =>
			`Revenue was **${dollars(total(rows, 1))}**, ${change(total(rows, 1), total(rows, 2))} on the week before. ${rows[0][0]} sold the most.`,
	},
	{
		pattern: /eight weeks/i,
		sql: `SELECT min(day) AS week, sum(revenue) AS revenue FROM sales WHERE ${between(8, 0)}
			GROUP BY date(day, 'weekday 0') ORDER BY week`,
		columns: ['Week of', 'Revenue'],
		chart: { type: 'line', title: 'Weekly revenue, in dollars' },
		finding(rows) {
			const [first, last] = [rows[0][1], rows[rows.length - 1][1]];
			return `Weekly revenue is **${change(last, first)}**, from ${dollars(first)} to ${dollars(last)}.`;
		},
	},
	{
		pattern: /five products/i,
		sql: `SELECT product, sum(revenue) AS revenue FROM sales WHERE ${between(1, 0)}
			GROUP BY product ORDER BY 2 DESC LIMIT 5`,
		columns: ['Product', 'Revenue'],
		finding: ([[product, revenue]]) => `**${product}** led, with ${dollars(revenue)}.`,
	},
];

function rowsIn(result: string): Row[] | undefined {
	try {
		return JSON.parse(result).data.statements[0].rows.map(Object.values);
	} catch {
		return undefined;
	}
}

function table(columns: string[], rows: Row[]): string {
	const cells = rows.map(([label, ...amounts]) => [label, ...amounts.map(dollars)]);
	return [columns, columns.map(() => '---'), ...cells]
		.map((line) => `| ${line.join(' | ')} |`)
		.join('\n');
}

/** Answers the Monday report's questions from DBHub: a query, perhaps a chart, and then the text. */
export function salesStep({ question, turn, results, tools }: Conversation): Step | undefined {
	const topic = TOPICS.find(({ pattern }) => pattern.test(question));
	if (!topic) return undefined;
	const { sql, columns, chart } = topic;
	if (turn === 0) return { calls: [{ name: 'execute_sql', args: { sql } }] };

	const rows = rowsIn(results[0]);
	if (!rows) return { text: 'I could not read the sales.' };
	if (turn === 1 && chart && tools.some(({ name }) => name === 'draw_chart')) {
		const labels = rows.map(([label]) => label);
		const datasets = columns
			.slice(1)
			.map((label, place) => ({ label, data: rows.map((row) => row[place + 1]) }));
		return { calls: [{ name: 'draw_chart', args: { ...chart, labels, datasets } }] };
	}
	return { text: `${topic.finding(rows)}\n\n${table(columns, rows)}` };
}
