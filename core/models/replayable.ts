import { isObject, tryParseJson } from '../json';
import { randomId } from '../randomId';
import type { Message } from './model';

/** Gives a call its own id, or a new one if that is missing or taken. */
export type IdSource = (given: unknown) => string;

/** Some servers number each reply's calls from 0, and then refuse an id that comes twice. */
export function callIds(history: Message[]): IdSource {
	const reports = history.flatMap((message) => (message.role === 'results' ? message.reports : []));
	const taken = new Set(reports.map(({ id }) => id));
	return (given) => {
		const isFree = typeof given === 'string' && given !== '' && !taken.has(given);
		// Mistral takes nothing but nine letters and digits.
		const id = isFree ? given : randomId().slice(0, 9);
		taken.add(id);
		return id;
	};
}

/** A model may have called a name that no API takes back. */
export function replayableName(name: string): string {
	return name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed';
}

/** Servers parse the arguments in a history, and refuse any but an object's. */
export function replayableArguments(args: unknown): string {
	if (isObject(args)) return JSON.stringify(args);
	return typeof args === 'string' && isObject(tryParseJson(args)) ? args : '{}';
}
