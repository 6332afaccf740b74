import { METHOD_NOT_FOUND } from '@modelcontextprotocol/client';
import { Fault, toFault } from '../fault';
import { isObject, type JsonObject } from '../json';
import { LIMITS } from '../limits';
import { excerpt } from '../text';
import { errorText } from './errorText';
import { otherData } from './resultForm';
import type { Handshake } from './session';

const LISTS = {
	tools: { method: 'tools/list', capability: 'tools', what: 'tools' },
	prompts: { method: 'prompts/list', capability: 'prompts', what: 'prompts' },
	resources: { method: 'resources/list', capability: 'resources', what: 'resources' },
	resourceTemplates: {
		method: 'resources/templates/list',
		capability: 'resources',
		what: 'resource templates',
	},
};

export type ListKind = keyof typeof LISTS;

export interface ListSource {
	name: string;
	handshake: Pick<Handshake, 'capabilities' | 'protocolVersion'>;
	request(method: string, params: JsonObject): Promise<JsonObject>;
	warn(warning: string): void;
}

type Cursor = string | number;

const FIRST_WITH_EMPTY_CURSORS = '2026-07-28';
const TOO_MANY = 'Have the server offer fewer, or split it into several.';

function entriesOf(page: JsonObject, kind: ListKind): unknown[] {
	const entries = page[kind] ?? page.result;
	if (Array.isArray(entries)) return entries;
	// Serializers write an empty list as null, or leave it out.
	const rest = otherData(page, ['nextCursor']);
	if (!rest) return [];
	const message = `The server's reply holds no list of ${LISTS[kind].what}: ${excerpt(errorText(rest))}`;
	throw new Fault('protocol', message, "Act on what it says, or read the server's log.");
}

function cursorAfter({ nextCursor }: JsonObject, { handshake }: ListSource): Cursor | undefined {
	if (nextCursor === '')
		return handshake.protocolVersion >= FIRST_WITH_EMPTY_CURSORS ? nextCursor : undefined;
	if (typeof nextCursor === 'number') return nextCursor || undefined;
	return typeof nextCursor === 'string' ? nextCursor : undefined;
}

function identityOf(entry: unknown): unknown {
	return isObject(entry) ? (entry.uri ?? entry.uriTemplate ?? entry.name) : entry;
}

/** A refusal in the server's own words, as against a server that cannot be reached. */
const isRefusal = ({ code }: Fault): boolean => code === 'rejected' || code === 'notFound';

async function firstPage(kind: ListKind, source: ListSource): Promise<JsonObject> {
	const { method, capability } = LISTS[kind];
	const { capabilities } = source.handshake;
	const isDeclared = capabilities.includes(capability);
	// Some servers declare nothing, or forget their tools, and list them all the same.
	if (!isDeclared && kind !== 'tools' && capabilities.length > 0) return {};
	try {
		return await source.request(method, {});
	} catch (error) {
		const fault = toFault(error);
		const isAbsent = isDeclared
			? kind === 'resourceTemplates' && fault.details.rpcCode === METHOD_NOT_FOUND
			: isRefusal(fault);
		if (!isAbsent) throw fault;
		if (kind === 'tools')
			source.warn(`${source.name} declares no tools, and lists none. ${fault.message}`);
		return {};
	}
}

/** Reads a list to its end or, with a warning, as far as its cursors lead anywhere. */
export async function allPages(kind: ListKind, source: ListSource): Promise<unknown[]> {
	const { method, what } = LISTS[kind];
	const entries: unknown[] = [];
	const known = new Set<unknown>();
	const cursors = new Set<Cursor>();
	const cutShort = (why: string): unknown[] => {
		source.warn(`The list of ${what} of ${source.name} may be incomplete: ${why}.`);
		return entries;
	};
	let page = await firstPage(kind, source);
	for (;;) {
		const listed = entriesOf(page, kind);
		const cursor = cursorAfter(page, source);
		const unseen = listed.filter((entry) => !known.has(identityOf(entry)));
		const isRepeat = listed.length > 0 && unseen.length === 0;
		const isCircle = cursor !== undefined && cursors.has(cursor);
		const added = isRepeat || isCircle ? unseen : listed;
		if (entries.length + added.length > LIMITS.listEntries) {
			const limit = LIMITS.listEntries.toLocaleString('en-US');
			throw new Fault('limit', `The server has more ${what} than the limit of ${limit}`, TOO_MANY);
		}
		entries.push(...added);
		for (const entry of added) known.add(identityOf(entry));
		if (cursor === undefined) return entries;
		if (isRepeat || isCircle) return cutShort('its pages repeat, so the rest was not read');
		if (cursors.add(cursor).size >= LIMITS.listPages) {
			const message = `The server's list of ${what} is over the limit of ${LIMITS.listPages} pages`;
			throw new Fault('limit', message, TOO_MANY);
		}
		try {
			page = await source.request(method, { cursor });
		} catch (error) {
			const fault = toFault(error);
			// A server may still mean the end by an empty cursor, as it could in earlier revisions.
			if (cursor !== '' || !isRefusal(fault)) throw fault;
			return cutShort(`it refused its own empty cursor (${fault.message})`);
		}
	}
}
