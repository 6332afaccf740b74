import { Fault } from '../../fault';
import { isObject, type JsonObject } from '../../json';
import { listSome, plainKey, shorten } from '../../text';
import { isEntry, isSwitchedOff } from './entry';
import { EntryFields } from './entryFields';
import { parsePastedJson } from './pastedJson';

export interface NamedEntry {
	/** Absent when the whole paste is one server's entry. */
	name?: string;
	entry: JsonObject;
	/** Keys beside an `mcp_server` entry, which describe another product's behaviour. */
	siblingKeys?: string[];
}

const CONTAINERS = ['mcpservers', 'servers', 'contextservers', 'mcp', 'mcp.servers'];

function findEntries(value: unknown): NamedEntry[] {
	if (Array.isArray(value)) {
		return value.filter(isEntry).map((entry, index) => ({
			name: new EntryFields(entry).text('name') ?? `server ${index + 1}`,
			entry,
		}));
	}
	if (!isObject(value)) return [];
	if (isEntry(value)) return [{ entry: value }];
	const fields = Object.entries(value as JsonObject);
	const single = fields.find(([key, entry]) => plainKey(key) === 'mcpserver' && isEntry(entry));
	if (single) {
		const siblingKeys = fields.map(([key]) => key).filter((key) => key !== single[0]);
		return [{ entry: single[1] as JsonObject, siblingKeys }];
	}
	const containers = fields.filter(
		([key, inner]) => CONTAINERS.includes(plainKey(key)) && !isEntry(inner),
	);
	if (containers.length > 0) return containers.flatMap(([, inner]) => findEntries(inner));
	return fields.flatMap(([name, entry]) => (isEntry(entry) ? [{ name, entry }] : []));
}

export function pastedEntries(pasted: string): NamedEntry[] {
	const entries = findEntries(parsePastedJson(pasted));
	if (entries.length > 0) return entries;
	throw new Fault(
		'setup',
		'The JSON configuration holds no server',
		'It needs a "url" or a "command", on its own or under "mcpServers" or "servers".',
	);
}

export function enabledNames(entries: NamedEntry[]): string[] {
	return entries.filter(({ entry }) => !isSwitchedOff(entry)).map(({ name }) => name ?? '');
}

function findByName(entries: NamedEntry[], wanted: string): NamedEntry | undefined {
	const alike = entries.filter(({ name }) => name?.toLowerCase() === wanted.toLowerCase());
	return alike.length === 1 ? alike[0] : alike.find(({ name }) => name === wanted);
}

export function pickEntry(entries: NamedEntry[], wanted: string): NamedEntry {
	const names = enabledNames(entries);
	const remedy = `Choose one in the toolset's or connector's "Server in JSON" option: ${listSome(names.map((name) => shorten(name, 100)))}.`;
	if (!wanted && names.length > 1) {
		throw new Fault('setup', `The JSON configuration holds ${names.length} servers`, remedy);
	}
	const picked =
		wanted && entries[0].name !== undefined
			? findByName(entries, wanted)
			: (entries.find(({ entry }) => !isSwitchedOff(entry)) ?? entries[0]);
	if (!picked) throw new Fault('setup', `The JSON configuration has no server "${wanted}"`, remedy);
	if (isSwitchedOff(picked.entry)) {
		const message = `The server ${picked.name ? `"${shorten(picked.name, 100)}" ` : ''}is disabled in the JSON configuration`;
		throw new Fault('setup', message, 'Remove its "disabled" or "enabled" key.');
	}
	return picked;
}
