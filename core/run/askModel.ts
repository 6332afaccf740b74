import { Fault, toFault } from '../fault';
import type { ModelReply, Usage } from '../models/model';
import type { Asking } from '../models/modelClient';
import { CONTEXT_FULL_REMEDY } from '../models/modelFault';
import { excerpt } from '../text';
import { recover } from './recover';
import type { Question } from './state';
import type { Work } from './work';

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

function tally({ usage }: Question, used: Usage): void {
	usage.inputTokens += used.inputTokens;
	usage.cachedInputTokens += used.cachedInputTokens;
	usage.outputTokens += used.outputTokens;
}

/** A reply that may enter the conversation, or the fault in place of it. */
async function askOnce(work: Work, asking: Asking): Promise<ModelReply | Fault> {
	const { host, index, question, toolbox } = work;
	const fallback = question.conversation.usesFallback && (await host.fallbackModel?.(index));
	const model = fallback || (await host.model(index));
	const reply = await model.reply(toolbox.setup.agent, asking).catch(toFault);
	if (reply instanceof Fault) return reply;
	tally(question, reply.usage);
	return isUsable(reply) ? reply : unusableFault(reply);
}

/** `write` gives the request anew for each try, since a refusal may change the conversation. */
export async function askModel(work: Work, write: () => Promise<Asking>): Promise<ModelReply> {
	for (let garbled = 0; ;) {
		const asking = await write();
		const result = await askOnce(work, asking);
		if (!(result instanceof Fault)) return result;
		if (result.code !== 'garbled') {
			if (!recover(work, result, asking.outputFormat !== undefined)) throw result;
		} else if (++garbled === TRIES) {
			const message = `The model's reply was empty or malformed ${TRIES} times (${result.message})`;
			throw new Fault('model', message, result.remedy);
		}
	}
}
