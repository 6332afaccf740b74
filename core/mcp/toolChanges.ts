import type { JsonObject } from '../json';
import { fingerprint, type Tool } from './catalog';

export type ToolChange = 'new' | 'changed' | 'unchanged' | 'removed';

export type MarkedTool = Partial<Tool> & {
	name: string;
	fingerprint: string | null;
	change: ToolChange;
};

/** Compares a server's tools with saved fingerprints, given by tool name. */
export function markChanges(tools: Tool[], saved: JsonObject): MarkedTool[] {
	const unseen = new Map(Object.entries(saved));
	const marked = tools.map((tool): MarkedTool => {
		const before = unseen.get(tool.name);
		const now = fingerprint(tool);
		unseen.delete(tool.name);
		const change = before === undefined ? 'new' : before === now ? 'unchanged' : 'changed';
		return { ...tool, fingerprint: now, change };
	});
	const removed = [...unseen.keys()].map((name): MarkedTool => ({
		name,
		fingerprint: null,
		change: 'removed',
	}));
	return [...marked, ...removed];
}
