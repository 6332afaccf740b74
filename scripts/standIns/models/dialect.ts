/* eslint-disable @typescript-eslint/no-explicit-any -- request bodies are checked by the dialects themselves */
import { hash } from 'node:crypto';
import type { JsonObject } from '../../../core/json';
import type { Billing } from './billing';

export type Body = any;

/** A request, whichever API it came through. */
export interface Conversation {
	system: string;
	/** Every user and assistant text, in order. */
	texts: string[];
	question: string;
	/** What the agent says after the question, such as its date. */
	note?: string;
	tools: Array<{ name: string; description: string; schema: Body }>;
	/** The results so far. */
	results: string[];
	/** How many images the results hold. */
	images: number;
	/** The MIME types of the images and PDFs that came with the question. */
	files: string[];
	/** How many turns with calls the model has had. */
	turn: number;
}

export interface Step {
	text?: string;
	calls?: Array<{ name: string; args: JsonObject | string }>;
	cutOff?: boolean;
}

export interface Dialect {
	matches(path: string): boolean;
	key(headers: Record<string, unknown>): string;
	/** Throws a refusal for what the real API refuses. */
	read(body: Body): Conversation;
	reply(step: Step, body: Body): Body;
	/** The same reply as server-sent events. */
	events(reply: Body): Body[];
	/** Its events are lines of JSON instead. */
	streamsLines?: boolean;
	billing?: Billing;
	errorBody?(message: string): Body;
}

export class Refusal extends Error {}

export function demand(condition: unknown, message: string): void {
	if (!condition) throw new Refusal(message);
}

export const sign = (...parts: unknown[]): string =>
	hash('sha256', JSON.stringify(parts), 'base64');

export const bearerKey = ({ authorization }: Record<string, unknown>): string =>
	String(authorization).replace('Bearer ', '');

export const written = (args: JsonObject | string): string =>
	typeof args === 'string' ? args : JSON.stringify(args);

export const halves = (text: string): string[] =>
	[text.slice(0, text.length / 2), text.slice(text.length / 2)].filter(Boolean);

/** Text that is either a string or a list of parts. */
export const textIn = (content: Body): string =>
	Array.isArray(content) ? content.map(({ text }) => text ?? '').join('') : (content ?? '');

export function eachSubschema(schema: Body, check: (subschema: Body) => void): void {
	if (typeof schema !== 'object' || schema === null) return;
	check(schema);
	const {
		properties = {},
		items,
		additionalProperties,
		anyOf = [],
		oneOf = [],
		allOf = [],
		prefixItems = [],
	} = schema;
	for (const child of [
		...Object.values(properties),
		items,
		additionalProperties,
		...anyOf,
		...oneOf,
		...allOf,
		...prefixItems,
	])
		eachSubschema(child, check);
}

export function checkTools(
	tools: Conversation['tools'],
	limit: number,
	checkSubschema: (subschema: Body) => void,
): void {
	demand(tools.length <= limit, `tools: at most ${limit} are allowed`);
	demand(
		new Set(tools.map(({ name }) => name)).size === tools.length,
		'tools: names must be unique',
	);
	for (const { name, schema } of tools) {
		demand(/^[A-Za-z_][A-Za-z0-9_-]{0,63}$/.test(name), `tools: invalid name ${name}`);
		demand(schema.type === 'object', `${name}: the schema must be of type object`);
		demand(
			!schema.anyOf && !schema.oneOf && !schema.allOf,
			`${name}: no anyOf, oneOf or allOf at the top level`,
		);
		eachSubschema(schema, checkSubschema);
	}
}

export const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];
export const PDF_TYPES = ['application/pdf'];

/** Gives the file's type. */
export function checkFile(mimeType: string, data: unknown, allowed: string[]): string {
	demand(allowed.includes(mimeType), `Unsupported MIME type: ${mimeType}`);
	demand(
		typeof data === 'string' && /^[\w+/-]+={0,2}$/.test(data),
		'The file is not valid base64 data',
	);
	return mimeType;
}

export function checkDataUrl(url: unknown, allowed: string[]): string {
	const [start, mimeType] = (typeof url === 'string' && /^data:([^;,]+);base64,/.exec(url)) || [];
	demand(start, 'Invalid file data: expected a base64-encoded data URL');
	return checkFile(mimeType, String(url).slice(start?.length), allowed);
}

export const partsOf = ({ content }: Body): Body[] => (Array.isArray(content) ? content : []);

export function demandAnswered(asked: unknown[], answered: unknown[]): void {
	demand(
		JSON.stringify(asked) === JSON.stringify(answered),
		'Every tool call must be followed by its result',
	);
}
