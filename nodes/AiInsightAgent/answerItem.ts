import type { IDataObject, IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';
import { chatOutput } from '../../core/answer/chatPictures';
import { answerFiles } from '../../core/answer/pictures';
import type { Answer } from '../../core/answer/answer';
import type { Run } from '../../core/run/state';
import { withInput } from '../shared/internals/nodeContext';
import { pairedWith } from '../shared/pairing';
import { answerBinary, binaryStorage } from './binaryStorage';
import { isInChat } from './chat';
import { mailParts } from './mailParts';
import { readQuestion } from './readSettings';
import type { Origin } from './runStore';

/** A run does not hold the text of a question that failed before it began. */
function unbegunQuestion(context: IExecuteFunctions, origin: Origin, index: number): string {
	try {
		return readQuestion(withInput(context, origin.items, origin.source), index);
	} catch {
		return '';
	}
}

/** Makes the items of a run's Answers, with the fields that the options ask for. */
export function answerItems(
	context: IExecuteFunctions,
	origin: Origin,
	run: Run,
): (answer: Answer, index: number) => Promise<INodeExecutionData> {
	const isOn = (name: string): boolean =>
		context.getNodeParameter(`options.${name}`, 0, false) === true;
	const includesHtml = isOn('includeHtml');
	const includesInput = isOn('includeInput');
	const hasErrorOutput = context.getNode().onError === 'continueErrorOutput';
	const isOutputShown = !context.isStreaming() && isInChat(context);
	return async (answer, index) => {
		const question = run.questions[index];
		const binary = await answerBinary(context, answerFiles(question));
		const mail = includesHtml ? await mailParts(answer, `${run.id}_${index}`, binary) : undefined;
		const fields = {
			...answer,
			output: isOutputShown
				? await chatOutput(run, question, answer, binaryStorage(context))
				: answer.output,
			question: answer.question || unbegunQuestion(context, origin, index),
			...mail?.fields,
			// Under one name, no input field can replace the Answer's own, or pass for an error or a call.
			...(includesInput && { input: origin.items[index].json }),
		};
		const json =
			answer.errorMessage && hasErrorOutput
				? { error: answer.errorMessage, details: fields }
				: fields;
		return {
			json: json as IDataObject,
			...(binary && { binary: { ...binary, ...mail?.binary } }),
			pairedItem: pairedWith(origin.source, index),
		};
	};
}
