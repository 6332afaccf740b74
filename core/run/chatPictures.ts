import { MEGABYTE } from '../limits';
import type { Question } from './state';
import { type FileStore, readBase64 } from '../storage/fileStore';
import { picturesOf } from './pictures';

/** Of base64, in one answer. n8n stores the text with the execution, and the chat parses all of it. */
const MOST_CHARACTERS = 4 * MEGABYTE;

const INLINE_PICTURE = /!\[[^[\]]{0,200}\]\(data:image\/\w+;base64,[^)\s]*\)/g;

/** Markdown to follow an answer. It holds the pictures themselves, so the reader's browser fetches nothing. */
export async function chatPictures(question: Question, files: FileStore): Promise<string> {
	let room = MOST_CHARACTERS;
	const paragraphs = picturesOf(question).map(async ({ description, mimeType, data }) => {
		if (data.length > room) return 'An image is too large to show here.';
		room -= data.length;
		// A server or a model wrote both, so neither may hold anything that Markdown reads.
		const alternative = description.replace(/[^\p{L}\p{N}\p{M},%-]+/gu, ' ').slice(0, 200);
		const base64 = await readBase64(files, data).catch(() => undefined);
		if (base64 === undefined) return "An image could not be read from n8n's binary storage.";
		return `![${alternative.trim()}](data:${mimeType};base64,${base64})`;
	});
	return (await Promise.all(paragraphs)).map((paragraph) => `\n\n${paragraph}`).join('');
}

/** Another node may have saved a chat message to the memory, pictures and all. */
export function withoutChatPictures(text: string): string {
	return text.replace(INLINE_PICTURE, '[image]');
}
