import type { IExecuteFunctions } from 'n8n-workflow';
import { Fault, toFault } from '../../core/fault';
import { memo } from '../../core/memo';
import { totalTokens } from '../../core/models/usage';
import { hasPrice } from '../../core/report/costOfRequest';
import { type Spent, spentInWords, sumOf } from '../../core/report/costOfRun';
import { budgetFault, noPriceFault } from '../../core/run/budget';
import type { Run } from '../../core/run/state';
import { unfinishedQuestions } from '../../core/run/work';
import type { Models } from './models';
import type { RunOptions } from './readSettings';

interface RunTotals extends Spent {
	failedQuestions: number;
	isOverBudget: boolean;
}

function spentBy({ questions }: Run): Spent {
	return sumOf(questions.map(({ usage, costUsd }) => ({ tokens: totalTokens(usage), costUsd })));
}

/** A budget in dollars needs the price of every model that the run may ask. */
export async function assertPricesAreKnown(
	run: Run,
	models: Models,
	{ budgetUsd, prices = {}, useFallback }: RunOptions,
): Promise<void> {
	if (budgetUsd === undefined) return;
	const priced = new Map<string, Promise<boolean>>();
	for (const { index, toolbox } of unfinishedQuestions(run)) {
		const { agent } = toolbox.setup;
		if (!agent.api) continue;
		const sources = [await models.first(index)];
		if (useFallback) sources.push(await models.fallback(index));
		for (const identity of sources.map((source) => source.identify(agent))) {
			const check = (): Promise<boolean> => hasPrice(identity, prices, Date.now());
			if (!(await memo(priced, JSON.stringify(identity), check))) throw noPriceFault(identity.name);
		}
	}
}

/** Saves the totals of all of the execution's runs, by which n8n's list of executions can be filtered. */
export function saveTotals(context: IExecuteFunctions, run: Run): void {
	const byRun: Record<string, RunTotals> = (context.getContext('flow').mcpInsightTotals ??= {});
	byRun[run.id] = {
		...spentBy(run),
		failedQuestions: run.questions.filter(({ ending }) => ending?.finishReason === 'error').length,
		isOverBudget: budgetFault(run)?.code === 'limit',
	};
	const runs = Object.values(byRun);
	const { tokens, costUsd } = sumOf(runs);
	// n8n keeps ten keys for an execution, and the workflow may want some.
	context.customData.setAll({
		insight_tokens: String(tokens),
		insight_cost_usd: costUsd?.toFixed(6) ?? 'unknown',
		insight_failed_questions: String(runs.reduce((sum, each) => sum + each.failedQuestions, 0)),
		insight_over_budget: String(runs.some(({ isOverBudget }) => isOverBudget)),
	});
}

/** A node that throws has no Answers, so its error says what was spent. */
export function withSpending(error: unknown, run: Run): unknown {
	const spent = spentBy(run);
	if (spent.tokens === 0) return error;
	const { code, message, remedy } = toFault(error);
	return new Fault(code, message, `${remedy} ${spentInWords(spent)}`.trim());
}
