import type { ICredentialDataDecryptedObject } from 'n8n-workflow';
import { Fault } from '../../core/fault';
import { tryParseJson } from '../../core/json';
import { lazy, memo } from '../../core/memo';
import { asText, splitList } from '../../core/text';
import { type RunningContext, storedCredential } from './internals/nodeContext';

/** Expressions that cannot differ between items: a lone reference to a secret, a variable or another field. */
const SAME_FOR_ALL = /\{\{\s*\$(env|secrets|vars|self)(\.\w+|\[\s*['"][^'"]*['"]\s*\])*\s*\}\}/g;

export function variesByItem(value: unknown): boolean {
	if (typeof value === 'string')
		return value.startsWith('=') && value.replace(SAME_FOR_ALL, '').includes('{{');
	return typeof value === 'object' && value !== null && Object.values(value).some(variesByItem);
}

export function hasExpression(context: RunningContext, names: string[]): boolean {
	const { parameters } = context.getNode();
	return names.some((name) => variesByItem(parameters[name]));
}

/** Reads parameters for each item, or only once if none of them is an expression. */
export function perItem<Value>(
	context: RunningContext,
	names: string[],
	read: (item: number) => Value,
): (item: number) => Value {
	return hasExpression(context, names) ? read : lazy(() => read(0));
}

/** Likewise for a credential, where each read is a database query. */
export function credentialPerItem(
	context: RunningContext,
	type: string,
): (item: number) => Promise<ICredentialDataDecryptedObject> {
	const read = new Map<number, Promise<ICredentialDataDecryptedObject>>();
	const { name, credentials } = context.getNode();
	const varies = lazy(async () => variesByItem(await storedCredential(context, type)));
	return async (item) => {
		if (!credentials?.[type])
			throw new Fault(
				'setup',
				`"${name}" has no credential`,
				'Open the node, and choose or create one.',
			);
		const index = item > 0 && (await varies()) ? item : 0;
		return memo(read, index, () => context.getCredentials(type, index));
	};
}

export function readNumber(
	value: unknown,
	label: string,
	range: { fallback: number; min: number; max?: number; whole?: boolean },
): number {
	if (value === undefined || value === null || value === '') return range.fallback;
	const { min, max = Infinity, whole } = range;
	const number = Number(value);
	if (number >= min && number <= max && (!whole || Number.isInteger(number))) return number;
	const bounds = max === Infinity ? `of ${min} or more` : `from ${min} to ${max}`;
	throw new Fault(
		'input',
		`${label} cannot be ${JSON.stringify(value)}`,
		`Give a ${whole ? 'whole ' : ''}number ${bounds}.`,
	);
}

/** Undefined when it is not set, so that the level is found. */
export function readConcurrency(value: unknown): number | undefined {
	return readNumber(value, 'Concurrency', { fallback: 0, min: 1, whole: true }) || undefined;
}

export function readBoolean(value: unknown, label: string, fallback: boolean): boolean {
	const word = String(value ?? fallback)
		.trim()
		.toLowerCase();
	if (word === 'true' || word === 'false') return word === 'true';
	throw new Fault('input', `${label} cannot be ${JSON.stringify(value)}`, 'Give true or false.');
}

/** An expression can put anything in a choice, and a safety setting must not fall through to another. */
export function readChoice<Choice extends string>(
	value: unknown,
	label: string,
	choices: readonly Choice[],
): Choice {
	const word = String(value ?? choices[0])
		.trim()
		.toLowerCase();
	const choice = choices.find((each) => each.toLowerCase() === word);
	if (choice) return choice;
	throw new Fault(
		'input',
		`${label} cannot be ${JSON.stringify(value)}`,
		`Give one of: ${choices.join(', ')}.`,
	);
}

/** A list that was picked, typed, or given by an expression. */
export function readList(value: unknown): string[] {
	const list = typeof value === 'string' ? tryParseJson(value) : value;
	if (!Array.isArray(list)) return splitList(readText(value));
	return [...new Set(list.map(readText).filter(Boolean))];
}

/** The same as one text, for entries that may hold a comma. */
export function readListText(value: unknown): string {
	const list = typeof value === 'string' ? tryParseJson(value) : value;
	return Array.isArray(list) ? readList(list).join('\n') : readText(value);
}

export function readText(value: unknown): string {
	return asText(value).trim();
}

/** The value of a resource locator, or of a plain string in its place. */
export function readLocator(value: unknown): string {
	return readText(
		typeof value === 'object' && value !== null && 'value' in value ? value.value : value,
	);
}
