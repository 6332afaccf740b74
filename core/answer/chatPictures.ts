import { MEGABYTE } from '../limits';
import { fenceCloser } from '../report/fenceCloser';
import { type FileStore, readBase64 } from '../storage/fileStore';
import type { Answer } from './answer';
import type { Question, Run } from '../run/state';
import { picturesOf } from './pictures';

/** Of base64, in one answer. n8n stores the text with the execution, and the chat parses all of it. */
const MOST_CHARACTERS = 4 * MEGABYTE;

const INLINE_PICTURE = /!\[[^[\]]{0,200}\]\(data:image\/\w+;base64,[^)\s]*\)/g;

function paragraphsOf(question: Question, files: FileStore): Array<Promise<string>> {
	let room = MOST_CHARACTERS;
	return picturesOf(question).map(async ({ description, mimeType, data }) => {
		if (data.length > room) return 'An image is too large to show here.';
		room -= data.length;
		// A server or a model wrote both, so neither may hold anything that Markdown reads.
		const alternative = description.replace(/[^\p{L}\p{N}\p{M},%-]+/gu, ' ').slice(0, 200);
		const base64 = await readBase64(files, data).catch(() => undefined);
		if (base64 === undefined) return "An image could not be read from n8n's binary storage.";
		return `![${alternative.trim()}](data:${mimeType};base64,${base64})`;
	});
}

/** Markdown to follow `text`. It holds the pictures themselves, so the reader's browser fetches nothing. */
export async function chatPictures(
	text: string,
	questions: Question[],
	files: FileStore,
): Promise<string> {
	const paragraphs = await Promise.all(
		questions.flatMap((question) => paragraphsOf(question, files)),
	);
	return paragraphs.length > 0 ? [fenceCloser(text), ...paragraphs].join('\n\n') : '';
}

/**
 * Without streaming, the chat shows nothing but `output`. Later nodes read that too, so it gets pictures
 * only with Draw Charts, and stays JSON where a schema asks for that.
 */
export async function chatOutput(
	run: Run,
	question: Question,
	answer: Answer,
	files: FileStore,
): Promise<string> {
	const { output, errorMessage, structuredOutput } = answer;
	const drawsCharts = question.setup !== undefined && run.setups[question.setup].agent.drawCharts;
	const isProse = !errorMessage && structuredOutput === undefined;
	return drawsCharts && isProse ? output + (await chatPictures(output, [question], files)) : output;
}

/** Another node may have saved a chat message to the memory, pictures and all. */
export function withoutChatPictures(text: string): string {
	return text.replace(INLINE_PICTURE, '[image]');
}
