import { Fault } from '../../fault';
import { type JsonObject, omit, tryParseJson } from '../../json';
import type { ModelReply } from '../../models/model';
import { violationOf } from '../../schema/check';
import { propertiesOf, requiredOf, typesOf } from '../../schema/walk';
import { excerpt, withoutCodeFence } from '../../text';
import { askModel } from './askModel';
import { couldBeAnswer } from './couldBeAnswer';
import { StreamedText } from './streamedText';
import type { Work } from '../work';
import { concealedNames, parametersOfTool } from '../../tools/toolSchemas';
import { planTurn } from '../../calls/plan';
import { type Turn, warn } from '../state';
import { promptFor } from '../../prompt/systemPrompt';
import type { OfferedTool } from '../../tools/toolbox';
import { transcript } from '../../prompt/transcript';

const CORRECTIONS = 2;

/** With no mapping given, the question goes into the tool's one text parameter. */
function argsFromQuestion({ tool, settings }: OfferedTool, text: string): JsonObject {
	const schema = parametersOfTool(tool);
	const open = omit(propertiesOf(schema), concealedNames(settings, tool));
	const required = requiredOf(schema).filter((name) => name in open);
	const names = required.length > 0 ? required : Object.keys(open);
	if (names.length === 0) return {};
	if (names.length === 1 && typesOf(open[names[0]]).includes('string')) return { [names[0]]: text };
	const message = `The question cannot be mapped to the parameters of ${tool.name} (${names.join(', ')})`;
	throw new Fault(
		'setup',
		message,
		'Set the Tool Arguments option, or let the model fill them in.',
	);
}

function turnOf(
	{ question, toolbox }: Work,
	{ text, native }: ModelReply,
): Pick<Turn, 'text' | 'native'> {
	const api = question.conversation.usesFallback ? 'chatModel' : toolbox.setup.agent.api;
	return { text, native: api ? { api, message: native } : null };
}

function takeAnswer(work: Work, reply: ModelReply): void {
	const { question, toolbox } = work;
	const { outputSchema } = toolbox.setup.agent;
	if (!outputSchema) {
		question.ending = { finishReason: 'answered', output: reply.text };
		return;
	}
	const output = withoutCodeFence(reply.text).trim();
	const structuredOutput = tryParseJson(output);
	const violation =
		structuredOutput === undefined ? 'it is not JSON' : violationOf(outputSchema, structuredOutput);
	if (!violation) {
		question.ending = { finishReason: 'answered', output, structuredOutput };
		return;
	}
	if (question.turns.filter(({ feedback }) => feedback).length >= CORRECTIONS) {
		throw new Fault(
			'model',
			`The model's answer does not match the output schema: ${violation}`,
			'Simplify the schema, or try another model.',
		);
	}
	question.turns.push({
		...turnOf(work, reply),
		calls: [],
		feedback: `That does not match the JSON Schema: ${violation}. Give the final answer again, as JSON alone.`,
	});
}

function refusalFor({ question, toolbox }: Work, reply: ModelReply): string | undefined {
	if (reply.ending === 'cutOff')
		return `the reply was cut off (${reply.reason}), so the arguments may be incomplete.`;
	const { mode, maxSteps } = toolbox.setup.agent;
	// Nobody should approve a call whose result the model will never see.
	const isLast = mode === 'agent' && question.turns.length + 1 >= maxSteps;
	return isLast ? `the step limit of ${maxSteps} was reached.` : undefined;
}

/** Gets the question's next calls, or its answer. */
export async function takeTurn(work: Work): Promise<void> {
	const { host, index, question, toolbox } = work;
	const { mode, argumentSource, outputSchema } = toolbox.setup.agent;
	if (mode === 'singleTool' && argumentSource === 'mapped') {
		const [offered] = toolbox.tools;
		const args = question.mappedArgs ?? argsFromQuestion(offered, question.text);
		return planTurn(work, { text: '', native: null, requests: [{ name: offered.alias, args }] });
	}
	const streams = host.stream && mode === 'agent' && !outputSchema;
	const streamed = streams ? new StreamedText((text) => host.stream?.(index, text)) : undefined;
	const reply = await askModel(work, async () => ({
		...promptFor(work),
		messages: await transcript(work),
		couldBeAnswer: (call) => couldBeAnswer(work, call),
		beginText: streamed && (() => streamed.begin()),
	}));
	streamed?.end();
	if (reply.calls.length > 0 || reply.ending === 'interim') {
		if (streams && reply.text) host.stream?.(index, '\n\n');
		return planTurn(work, {
			...turnOf(work, reply),
			requests: reply.calls,
			refusal: refusalFor(work, reply),
		});
	}
	if (mode === 'singleTool')
		throw new Fault(
			'model',
			`The model did not call ${toolbox.tools[0].tool.name}. It said: ${excerpt(reply.text)}`,
			'Put what the tool needs in the question, or set Arguments From to The Question.',
		);
	if (mode === 'oneShot') warn(question, 'No tool ran: the model answered by itself.');
	takeAnswer(work, reply);
	if (!streams && question.ending?.finishReason === 'answered')
		host.stream?.(index, question.ending.output);
}
