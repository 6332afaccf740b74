import { Fault } from '../fault';
import type { ModelReply } from '../models/model';
import type { Asking } from '../models/modelClient';
import { excerpt } from '../text';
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
	return new Fault(
		'model',
		`The model's reply was empty or malformed ${TRIES} times (${why})`,
		'Try again, or try another model.',
	);
}

/** A reply that may enter the conversation. Empty, malformed and refused ones never do. */
export async function askModel(
	{ host, index, question, toolbox }: Work,
	request: Asking,
): Promise<ModelReply> {
	const model = await host.model(index);
	for (let tries = 1; ; tries++) {
		const reply = await model.reply(toolbox.setup.agent, request);
		question.usage.inputTokens += reply.usage.inputTokens;
		question.usage.cachedInputTokens += reply.usage.cachedInputTokens;
		question.usage.outputTokens += reply.usage.outputTokens;
		if (isUsable(reply)) return reply;
		if (tries === TRIES || reply.ending === 'refused' || reply.ending === 'cutOff')
			throw unusableFault(reply);
	}
}
