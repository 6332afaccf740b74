import { isObject, type JsonObject, mapValues } from '../json';
import { asText } from '../text';
import { FileShelf, type ResultFile, textOf } from './result';
import { blocksForm, listOf, otherData, resourceForm } from './resultForm';

export interface Contents {
	json: JsonObject & { text: string };
	files: ResultFile[];
}

/** A prompt's arguments are all strings. */
export function promptArguments(args: JsonObject): Record<string, string> {
	const given = Object.entries(args).filter(([, value]) => value !== null && value !== undefined);
	return mapValues(Object.fromEntries(given), asText);
}

export function readPrompt(raw: JsonObject): Contents {
	const shelf = new FileShelf();
	const sent = listOf(raw.messages ?? otherData(raw, ['description']));
	const messages = sent.flatMap((message) => {
		const { role = 'user', content = message } = isObject(message) ? message : {};
		return blocksForm(content).map((block) => ({ role, content: shelf.take(block) }));
	});
	const text = textOf(messages.map(({ content }) => content));
	return { json: { text, description: raw.description ?? '', messages }, files: shelf.files };
}

export function readResource(raw: JsonObject): Contents {
	const shelf = new FileShelf();
	const sent = listOf(raw.contents ?? raw.content ?? otherData(raw, []));
	const contents = sent.map((content) => shelf.take(resourceForm(content)));
	return { json: { text: textOf(contents), contents }, files: shelf.files };
}
