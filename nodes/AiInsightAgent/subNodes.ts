import {
	type IExecuteFunctions,
	type INode,
	type INodeExecutionData,
	NodeConnectionTypes,
} from 'n8n-workflow';
import pLimit, { type LimitFunction } from 'p-limit';
import type { ToolSource } from '../../core/tools/toolSource';
import { digest } from '../../core/json';
import { lazy, memo } from '../../core/memo';
import type { Limiters } from '../../core/net/limiter/limiters';
import { Toolset } from '../McpToolset/toolset';
import { declareInputs, withInput } from '../shared/internals/nodeContext';
import { inputsOf } from './inputs';
import type { Origin } from './runStore';
import { toolNodes } from './wiring';

/** The agent's sub-nodes, each seeing the item of the question that it serves. */
export class SubNodes {
	/** The context with the questions as its input. */
	readonly questions: IExecuteFunctions;
	/** The attached tool nodes that are not MCP Toolsets. */
	readonly n8nToolNodes: INode[];
	private readonly attached: INode[];
	private readonly supplied = new Map<number, Promise<unknown[]>>();
	private readonly queues = new Map<string, LimitFunction>();

	constructor(
		private readonly context: IExecuteFunctions,
		private readonly origin: Origin,
	) {
		this.questions = this.viewWith(origin.items);
		this.attached = toolNodes(context);
		this.n8nToolNodes = this.attached.filter(({ type }) => !type.endsWith('.mcpToolset'));
	}

	readonly toolsets = lazy(async (): Promise<Toolset[]> => {
		if (this.attached.length === this.n8nToolNodes.length) return [];
		return (await this.supply(this.questions)).filter((supplied) => supplied instanceof Toolset);
	});

	memory(question: number): Promise<unknown> {
		return this.viewOf(question).getInputConnectionData(NodeConnectionTypes.AiMemory, 0);
	}

	/** One model if the agent has one input for them, and otherwise a list. */
	chatModels(question: number): Promise<unknown> {
		return this.viewOf(question).getInputConnectionData(NodeConnectionTypes.AiLanguageModel, 0);
	}

	async source(question: number, node: string, limiters: Limiters): Promise<ToolSource> {
		const toolset = (await this.toolsets()).find((each) => each.node === node);
		return toolset
			? toolset.sourceForCalls(question, limiters)
			: this.n8nToolSource(question, node);
	}

	async n8nToolSource(question: number, name: string): Promise<ToolSource> {
		const { callTool, catalogOf, toolsIn } = await import('./n8nTool');
		const place = this.attached.findIndex((each) => each.name === name);
		const node = this.attached[place];
		const supplied = await memo(this.supplied, question, () => this.supply(this.viewOf(question)));
		const catalog = catalogOf(toolsIn(supplied[place]));
		// n8n passes a tool its arguments by the number of the node's next run, counted when the tool
		// is supplied. Two calls at once would get each other's, so each is supplied afresh, in turn.
		const inTurn = memo(this.queues, name, () => pLimit(1));
		return {
			name,
			description: '',
			address: digest([node.type, node.parameters]),
			catalog: async () => catalog,
			call: async (tool, args) => ({
				kind: 'result',
				result: await inTurn(() =>
					callTool(this.viewOf(question), { node, tool: tool.name, args }, async (view) =>
						toolsIn((await this.supply(view))[place]),
					),
				),
			}),
		};
	}

	private viewOf(question: number): IExecuteFunctions {
		return this.viewWith([this.origin.items[question]]);
	}

	private viewWith(items: INodeExecutionData[]): IExecuteFunctions {
		const view = withInput(this.context, items, this.origin.source);
		declareInputs(view, inputsOf(this.context.getNode()));
		return view;
	}

	/** In the order of `attached`. */
	private async supply(view: IExecuteFunctions): Promise<unknown[]> {
		return (await view.getInputConnectionData(NodeConnectionTypes.AiTool, 0)) as unknown[];
	}
}
