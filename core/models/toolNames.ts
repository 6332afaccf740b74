import { digest } from '../json';

const LEGAL_NAME = /^[A-Za-z_][A-Za-z0-9_-]{0,63}$/;

export interface NamedTool {
	/** Unique among the toolsets of a question. */
	toolset: string;
	server: string;
	name: string;
}

const clean = (text: string): string => text.replace(/[^A-Za-z0-9_-]+/g, '_');

/**
 * Names that every provider takes, distinct and independent of the order of the tools.
 * A tool keeps its own name where that is legal and unambiguous.
 */
export function modelNames(tools: NamedTool[], reserved: readonly string[]): string[] {
	const uses = Map.groupBy([...reserved, ...tools.map(({ name }) => name)], (name) => name);
	return tools.map(({ toolset, server, name }) => {
		if (LEGAL_NAME.test(name) && uses.get(name)?.length === 1) return name;
		const readable = `${clean(server).slice(0, 16)}_${clean(name)}`.replace(/^(?=[\d-])/, '_');
		return `${readable.slice(0, 55)}_${digest([toolset, name]).slice(0, 8)}`;
	});
}
