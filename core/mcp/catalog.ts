import { digest, isDeeperThan, isObject, type JsonObject } from '../json';
import { LIMITS } from '../limits';
import type { Redact } from '../secrets';

export interface Tool {
	name: string;
	title?: string;
	description: string;
	inputSchema: JsonObject;
	annotations: JsonObject;
	/** Revision 2025-11-25: it can be called as a task. Nobody is shown this, so no fingerprint holds it. */
	taskSupport?: 'optional' | 'required';
}

export interface SetAsideTool {
	name: string;
	reason: string;
}

export interface Catalog {
	tools: Tool[];
	setAside: SetAsideTool[];
}

/** Changes whenever anything that a model or an approver is shown of the tool changes. */
export function fingerprint({ name, title, description, inputSchema, annotations }: Tool): string {
	return digest([name, title, description, inputSchema, annotations]);
}

export function isReadOnly({ annotations }: Pick<Tool, 'annotations'>): boolean {
	return annotations.readOnlyHint === true && annotations.destructiveHint !== true;
}

function flawOf(entry: JsonObject, taken: Set<string>): string | undefined {
	const schema = entry.inputSchema ?? {};
	if (typeof entry.name !== 'string' || !entry.name) return 'it has no name';
	if (taken.has(entry.name)) return 'an earlier tool has the same name';
	if (!isObject(schema) || ![schema.type ?? 'object'].flat().includes('object')) {
		return 'its input schema does not describe an object';
	}
	// A level of a schema takes two levels of JSON: the keyword, then the property's name.
	if (isDeeperThan(entry, LIMITS.schemaDepth * 2 + 2)) {
		return `its schema is deeper than the limit of ${LIMITS.schemaDepth}`;
	}
	return undefined;
}

function taskSupportOf({ execution }: JsonObject): Pick<Tool, 'taskSupport'> {
	const taskSupport = isObject(execution) && execution.taskSupport;
	return taskSupport === 'optional' || taskSupport === 'required' ? { taskSupport } : {};
}

/** Reads a tool list entry by entry, so that a malformed tool does not hide the others. */
export function readCatalog(entries: unknown[], redact: Redact): Catalog {
	const catalog: Catalog = { tools: [], setAside: [] };
	const taken = new Set<string>();
	const text = (value: unknown): string => (typeof value === 'string' ? redact(value) : '');
	entries.forEach((value, index) => {
		const entry = isObject(value) ? value : {};
		const reason = flawOf(entry, taken);
		if (reason) {
			catalog.setAside.push({ name: text(entry.name) || `entry ${index + 1}`, reason });
			return;
		}
		taken.add(entry.name as string);
		catalog.tools.push({
			name: entry.name as string,
			...(text(entry.title) && { title: text(entry.title) }),
			description: text(entry.description),
			inputSchema: { type: 'object', ...(entry.inputSchema as JsonObject | undefined) },
			annotations: isObject(entry.annotations) ? entry.annotations : {},
			...taskSupportOf(entry),
		});
	});
	return catalog;
}

export function describeSetAside(server: string, { name, reason }: SetAsideTool): string {
	return `The tool ${name} of ${server} was set aside: ${reason}.`;
}
