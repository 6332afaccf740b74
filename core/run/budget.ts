import { applyEvent } from '../calls/applyEvent';
import { Fault } from '../fault';
import { addUsage, totalTokens } from '../models/usage';
import { type Charge, priceExample } from '../report/costOfRequest';
import { addCost, dollarsInWords, tokensInWords } from '../report/costOfRun';
import { excerpt } from '../text';
import { takeBack } from '../waiting/takeBack';
import { needsModelAfterCall } from './settings';
import { type Budget, openCalls, type Run } from './state';
import type { Asked, Work } from './work';

export function newBudget(maxUsd?: number, maxTokens?: number): Budget | null {
	if (maxUsd === undefined && maxTokens === undefined) return null;
	const limits = { maxUsd: maxUsd ?? null, maxTokens: maxTokens ?? null };
	return { ...limits, spentUsd: 0, spentTokens: 0, uncounted: null };
}

export function noPriceFault(model: string): Fault {
	return new Fault(
		'setup',
		`The budget in dollars cannot be kept, because the price of ${excerpt(model)} is not known`,
		`Add it to the Model Prices option, as in ${priceExample(excerpt(model))}, in dollars for a million tokens. Or use Budget in Tokens.`,
	);
}

function usedUpFault(spent: string, limit: string, option: string): Fault {
	return new Fault(
		'limit',
		`The run's budget of ${limit} is used up (${spent} spent)`,
		`Raise the ${option} option, or ask fewer questions in one run.`,
	);
}

/** Why the run may send no further request. */
export function budgetFault({ budget }: Run): Fault | undefined {
	if (!budget) return undefined;
	const { maxUsd, maxTokens, spentUsd, spentTokens, uncounted } = budget;
	if (maxUsd !== null && spentUsd >= maxUsd)
		return usedUpFault(dollarsInWords(spentUsd), dollarsInWords(maxUsd), 'Budget in Dollars');
	if (maxTokens !== null && spentTokens >= maxTokens)
		return usedUpFault(tokensInWords(spentTokens), tokensInWords(maxTokens), 'Budget in Tokens');
	if (!uncounted) return undefined;
	if (uncounted.lacks === 'price') return noPriceFault(uncounted.model);
	return new Fault(
		'setup',
		`The budget cannot be kept, because ${excerpt(uncounted.model)} did not report its tokens`,
		"Turn on the server's reporting of usage, or remove the budget and limit the run with Max Steps.",
	);
}

export function assertBudgetLeft(run: Run): void {
	const fault = budgetFault(run);
	if (fault) throw fault;
}

/** Enters a request's tokens and cost with its question and in the run's budget. */
export function spend({ run: { budget }, question }: Asked, charge: Charge): void {
	const { model, usage, costUsd } = charge;
	addUsage(question.usage, usage);
	question.costUsd = addCost(question.costUsd, costUsd);
	if (!budget) return;
	budget.spentTokens += totalTokens(usage);
	budget.spentUsd = addCost(budget.spentUsd, costUsd) ?? budget.spentUsd;
	if (totalTokens(usage) === 0) budget.uncounted = { model, lacks: 'tokens' };
	else if (costUsd === null && budget.maxUsd !== null) budget.uncounted = { model, lacks: 'price' };
}

/** Past the budget no model would see their results. A call that has begun is left to end. */
export function blockCallsPastBudget(work: Work): void {
	const fault = budgetFault(work.run);
	if (!fault || !needsModelAfterCall(work.toolbox.setup.agent)) return;
	const reason = `no model would see its result. ${fault.message}.`;
	for (const call of openCalls(work.question))
		if (call.state !== 'begun')
			applyEvent(work, takeBack(work, call), { type: 'abandoned', reason });
}
