import { type JsonObject, mapValues } from '../json';
import { asText } from '../text';
import { FileShelf, type ResultFile, textOf } from './result';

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
	const messages = (raw.messages as Array<{ role: string; content: JsonObject }>).map(
		({ role, content }) => ({ role, content: shelf.take(content) }),
	);
	const text = textOf(messages.map(({ content }) => content));
	return { json: { text, description: raw.description ?? '', messages }, files: shelf.files };
}

export function readResource(raw: JsonObject): Contents {
	const shelf = new FileShelf();
	const contents = (raw.contents as JsonObject[]).map((content) => shelf.take(content));
	return { json: { text: textOf(contents), contents }, files: shelf.files };
}
