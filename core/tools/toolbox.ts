import { Fault } from '../fault';
import { DEFAULTS } from '../limits';
import type { Tool } from '../mcp/catalog';
import { lazy, memo } from '../memo';
import { MODEL_APIS } from '../models/apis';
import type { ModelTool } from '../models/model';
import { modelNames } from '../models/toolNames';
import { listSome } from '../text';
import {
	BUILT_IN_TOOLS,
	type BuiltInTool,
	DRAW_CHART,
	FIND_TOOLS,
	LOAD_SKILL,
	READ_RESULT,
} from './builtInTools';
import { concealedNames, fitted, titleOf, withoutDescriptions } from './toolSchemas';
import { isEnabled } from '../calls/policy';
import type { ToolsetSettings } from '../run/settings';
import type { Run, Setup, Skill, StoredCatalog } from '../run/state';

interface Offered {
	/** The name that the model knows it by. */
	alias: string;
	toolset: number;
	server: string;
}

export interface OfferedTool extends Offered {
	tool: Tool;
	settings: ToolsetSettings;
}

export interface OfferedSkill extends Offered {
	skill: Skill;
}

const RESERVED = BUILT_IN_TOOLS.map(({ name }) => name);
const toolboxes = new WeakMap<Setup, Toolbox>();

/** A setup's tools as the model sees them. It is derived from the state alone, so it never changes within a question. */
export class Toolbox {
	readonly tools: OfferedTool[];
	readonly skills: OfferedSkill[];
	readonly searches: boolean;
	private readonly byAlias: Map<string, OfferedTool>;
	private readonly byOrigin: Map<string, OfferedTool>;

	private constructor(
		readonly setup: Setup,
		private readonly catalogs: StoredCatalog[],
	) {
		const { mode, toolSearch } = setup.agent;
		const enabled = this.offered(({ tools }, settings) =>
			tools.filter(({ name }) => isEnabled(settings, name)),
		);
		const tools = enabled.map(({ item, ...offered }) => ({ ...offered, tool: item }));
		this.tools = mode === 'singleTool' ? [this.theOneAmong(tools)] : tools;
		this.skills = this.offered(({ skills }, settings) =>
			skills.filter(({ name }) => mode === 'agent' && settings.skills.includes(name)),
		).map(({ item, ...offered }) => ({ ...offered, skill: item }));
		const isMany = toolSearch === 'auto' && this.tools.length > DEFAULTS.toolSearchAbove;
		this.searches = mode !== 'singleTool' && (toolSearch === 'on' || isMany);
		this.byAlias = new Map(this.tools.map((entry) => [entry.alias, entry]));
		this.byOrigin = new Map(
			this.tools.map((entry) => [`${entry.toolset} ${entry.tool.name}`, entry]),
		);
	}

	static of(run: Run, setup: Setup): Toolbox {
		return memo(toolboxes, setup, () => new Toolbox(setup, run.catalogs));
	}

	/** The one-call modes ask for their chart after the call, and not through a tool. */
	get drawsCharts(): boolean {
		return this.setup.agent.mode === 'agent' && this.setup.agent.drawCharts;
	}

	/** The agent's own tools that apply. With tool search they too can be reached through `call_tool`. */
	readonly builtIns = lazy((): BuiltInTool[] => {
		const { mode, largeResults } = this.setup.agent;
		const pages = mode === 'agent' && largeResults === 'page' && this.tools.length > 0;
		return [
			...(pages ? [READ_RESULT] : []),
			...(this.skills.length > 0 ? [LOAD_SKILL] : []),
			...(this.drawsCharts ? [DRAW_CHART] : []),
		];
	});

	readonly search = lazy(async () => (await import('./toolSearch')).indexTools(this.tools));

	named(alias: string): OfferedTool | undefined {
		return this.byAlias.get(alias);
	}

	builtInNamed(name: string): BuiltInTool | undefined {
		if (this.searches && name === FIND_TOOLS.name) return FIND_TOOLS;
		return this.builtIns().find((builtIn) => builtIn.name === name);
	}

	toolOf({ toolset, tool }: { toolset: number | null; tool: string }): OfferedTool {
		const offered = this.byOrigin.get(`${toolset} ${tool}`);
		if (!offered) throw new Error(`The run has no tool ${tool}`);
		return offered;
	}

	catalogOf(toolset: number): StoredCatalog {
		return this.catalogs[this.setup.toolsets[toolset].catalog];
	}

	describe(
		{ alias, server, tool, settings }: OfferedTool,
		form: 'schema' | 'schemaWithEveryPattern' = 'schema',
	): ModelTool {
		const { [form]: schema, note } = fitted(tool, concealedNames(settings, tool));
		const origin = this.setup.toolsets.length > 1 ? `[${server}]` : '';
		const renamed = alias === tool.name ? '' : `(${tool.name})`;
		const own = settings.omitDescriptions ? '' : tool.description;
		return {
			name: alias,
			description: [origin, renamed, own, note].filter(Boolean).join(' ') || tool.name,
			schema: settings.omitDescriptions ? withoutDescriptions(schema) : schema,
		};
	}

	assertWithinLimit(): void {
		const { api } = this.setup.agent;
		const count = this.searches ? 0 : this.tools.length + this.builtIns().length;
		if (!api || api === 'chatModel' || count <= MODEL_APIS[api].toolLimit) return;
		const byServer = [...Map.groupBy(this.tools, ({ server }) => server)].map(
			([server, tools]) => `${server}: ${tools.length}`,
		);
		const own = count - this.tools.length;
		throw new Fault(
			'limit',
			`${this.tools.length} tools (${byServer.join(', ')})${own ? ` and ${own} of the agent's own` : ''} are over ${MODEL_APIS[api].label}'s limit of ${MODEL_APIS[api].toolLimit}`,
			'Set the Tool Search option to Auto, or enable fewer tools.',
		);
	}

	private offered<Item extends { name: string }>(
		pick: (catalog: StoredCatalog, settings: ToolsetSettings) => Item[],
	): Array<Offered & { item: Item; settings: ToolsetSettings }> {
		const all = this.setup.toolsets.flatMap(({ node, settings }, toolset) => {
			const catalog = this.catalogOf(toolset);
			const server = titleOf(settings, catalog);
			return pick(catalog, settings).map((item) => ({ node, toolset, server, settings, item }));
		});
		const aliases = modelNames(
			all.map(({ node, server, item }) => ({ toolset: node, server, name: item.name })),
			this.drawsCharts ? [...RESERVED, DRAW_CHART.name] : RESERVED,
		);
		return all.map((entry, index) => ({ ...entry, alias: aliases[index] }));
	}

	private theOneAmong(tools: OfferedTool[]): OfferedTool {
		const wanted = this.setup.agent.tool;
		const names = ({ server, tool }: OfferedTool): string[] => [
			tool.name,
			`${server}/${tool.name}`,
		];
		const matches = wanted ? tools.filter((entry) => names(entry).includes(wanted)) : tools;
		if (matches.length === 1) return matches[0];
		const choices = (matches.length > 0 ? matches : tools).map((entry) => names(entry)[1]);
		const what = wanted
			? `${matches.length} enabled tools are called "${wanted}"`
			: `${tools.length} tools are enabled`;
		throw new Fault(
			'setup',
			`Single Tool mode needs exactly one tool, and ${what}`,
			`Set the Tool option to one of: ${listSome(choices)}.`,
		);
	}
}
