import { MEGABYTE } from '../limits';
import { fenceCloser } from '../report/fenceCloser';
import type { Answer } from './answer';
import type { Question, Run } from './state';
import { picturesOf } from './pictures';

/** Of base64, in one answer. n8n stores the text with the execution, and the chat parses all of it. */
const MOST_CHARACTERS = 4 * MEGABYTE;

const INLINE_PICTURE = /!\[[^[\]]{0,200}\]\(data:image\/\w+;base64,[^)\s]*\)/g;

function paragraphsOf(question: Question): string[] {
	let room = MOST_CHARACTERS;
	return picturesOf(question).map(({ description, mimeType, data }) => {
		if (data.length > room) return 'An image is too large to show here.';
		room -= data.length;
		// A server or a model wrote both, so neither may hold anything that Markdown reads.
		const alternative = description.replace(/[^\p{L}\p{N}\p{M},%-]+/gu, ' ').slice(0, 200);
		const base64 = Buffer.from(data, 'base64').toString('base64');
		return `![${alternative.trim()}](data:${mimeType};base64,${base64})`;
	});
}

/** Markdown to follow `text`. It holds the pictures themselves, so the reader's browser fetches nothing. */
export function chatPictures(text: string, questions: Question[]): string {
	const paragraphs = questions.flatMap(paragraphsOf);
	return paragraphs.length > 0 ? [fenceCloser(text), ...paragraphs].join('\n\n') : '';
}

/**
 * Without streaming, the chat shows nothing but `output`. Later nodes read that too, so it gets pictures
 * only with Draw Charts, and stays JSON where a schema asks for that.
 */
export function chatOutput(run: Run, question: Question, answer: Answer): string {
	const { output, errorMessage, structuredOutput } = answer;
	const drawsCharts = question.setup !== undefined && run.setups[question.setup].agent.drawCharts;
	const isProse = !errorMessage && structuredOutput === undefined;
	return drawsCharts && isProse ? output + chatPictures(output, [question]) : output;
}

/** Another node may have saved a chat message to the memory, pictures and all. */
export function withoutChatPictures(text: string): string {
	return text.replace(INLINE_PICTURE, '[image]');
}
