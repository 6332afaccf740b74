import { Fault, toFault } from '../../fault';
import type { ModelReply } from '../../models/model';
import type { Asking } from '../../models/modelClient';
import { CONTEXT_FULL_REMEDY } from '../../models/modelFault';
import { totalTokens } from '../../models/usage';
import { excerpt } from '../../text';
import { assertBudgetLeft, spend } from '../budget';
import { recover } from './recover';
import type { Work } from '../work';

const TRIES = 3;

function isUsable({ ending, calls, text }: ModelReply): boolean {
	if (ending === 'cutOff') return calls.length > 0;
	return (
		ending === 'interim' || (ending === 'complete' && (calls.length > 0 || text.trim() !== ''))
	);
}

function unusableFault({ ending, reason }: ModelReply): Fault {
	const why = excerpt(reason);
	if (ending === 'refused')
		return new Fault(
			'model',
			`The model refused to answer (${why})`,
			'Reword the question, or try another model.',
		);
	if (ending === 'cutOff')
		return new Fault(
			'model',
			`The model's reply was cut off (${why})`,
			'Raise the Max Output Tokens option, or ask for less.',
		);
	if (ending === 'contextFull')
		return new Fault(
			'contextFull',
			`The model's context window is full (${why})`,
			CONTEXT_FULL_REMEDY,
		);
	return new Fault('garbled', why, 'Try again, or try another model.');
}

/** A reply that may enter the conversation, or the fault in place of it. */
async function askOnce(work: Work, asking: Asking): Promise<ModelReply | Fault> {
	const { host, index, question, toolbox } = work;
	const fallback = question.conversation.usesFallback && (await host.fallbackModel?.(index));
	const model = fallback || (await host.model(index));
	const reply = await model
		.reply(toolbox.setup.agent, {
			...asking,
			beforeSending: () => assertBudgetLeft(work.run),
			onLostReply: (charge) => spend(work, charge),
		})
		.catch(toFault);
	if (reply instanceof Fault) return reply;
	// A reply that broke off before its count says nothing about whether the server counts.
	if (isUsable(reply) || totalTokens(reply.usage) > 0) spend(work, reply);
	question.model = reply.model;
	return isUsable(reply) ? reply : unusableFault(reply);
}

/** `write` gives the request anew for each try, since a refusal may change the conversation. */
export async function askModel(work: Work, write: () => Promise<Asking>): Promise<ModelReply> {
	for (let garbled = 0; ;) {
		assertBudgetLeft(work.run);
		const asking = await write();
		const result = await askOnce(work, asking);
		if (!(result instanceof Fault)) return result;
		if (result.code !== 'garbled') {
			if (!(await recover(work, result, asking.outputFormat !== undefined))) throw result;
		} else if (++garbled === TRIES) {
			const message = `The model's reply was empty or malformed ${TRIES} times (${result.message})`;
			throw new Fault('model', message, result.remedy);
		}
	}
}
