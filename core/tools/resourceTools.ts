import type { Catalog, Tool } from '../mcp/catalog';

// Exemptions and parked calls are bound to these definitions. A changed word makes the first ask
// again, and blocks the second.

export const LIST_RESOURCES: Tool = {
	name: 'list_mcp_resources',
	title: 'List Resources',
	description:
		"Lists this server's resources, such as documents and files, and its templates for the URIs of others.",
	inputSchema: {
		type: 'object',
		properties: {
			contains: {
				type: 'string',
				description: 'Lists only those with this text in their URI, name or description',
			},
		},
		additionalProperties: false,
	},
	annotations: { readOnlyHint: true },
};

export const READ_RESOURCE: Tool = {
	name: 'read_mcp_resource',
	title: 'Read Resource',
	description:
		"Reads one of this server's resources. The URI may come from its list, from a link in one of its results, or from one of its templates, filled in.",
	inputSchema: {
		type: 'object',
		properties: { uri: { type: 'string', minLength: 1, description: "The resource's URI" } },
		required: ['uri'],
		additionalProperties: false,
	},
	annotations: { readOnlyHint: true },
};

const RESOURCE_TOOLS = [LIST_RESOURCES, READ_RESOURCE];
const NAMES = RESOURCE_TOOLS.map(({ name }) => name);

/** The two names always mean our tools, so that no setting for one of them passes to a server's. */
export function withResourceTools(catalog: Catalog, hasResources: boolean): Catalog {
	const displaced = catalog.tools.filter(({ name }) => NAMES.includes(name));
	const own = catalog.tools.filter((tool) => !displaced.includes(tool));
	const setAside = [
		...catalog.setAside,
		...displaced.map(({ name }) => ({
			name,
			reason: 'the Read Resources option takes its name',
		})),
		...(hasResources ? [] : NAMES).map((name) => ({ name, reason: 'the server has no resources' })),
	];
	return { ...catalog, tools: hasResources ? [...own, ...RESOURCE_TOOLS] : own, setAside };
}

/** Turning the option on selects both tools, unless the selection already chooses between them. */
export function selectResourceTools(selection: string[]): string[] {
	return selection.some((name) => NAMES.includes(name)) ? selection : [...selection, ...NAMES];
}
