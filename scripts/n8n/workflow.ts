import { randomUUID } from 'node:crypto';
import type { IConnections, INode, INodeParameters, NodeConnectionType } from 'n8n-workflow';

export interface Workflow {
	name: string;
	nodes: INode[];
	connections: IConnections;
	settings: object;
}

export type NodeSpec = Partial<Omit<INode, 'parameters'>> & { parameters?: object };

const PREFIXES: Record<string, string> = {
	our: 'n8n-nodes-mcp-insight',
	base: 'n8n-nodes-base',
	ai: '@n8n/n8n-nodes-langchain',
};

export const locate = (value: string): object => ({ __rl: true, mode: 'id', value });

/** The connector's parameters for calling a tool. */
export function callOf(tool: string, argumentsJson = '={{ $json }}', options = {}): object {
	return {
		resource: 'tool',
		operation: 'call',
		tool: locate(tool),
		inputMode: 'json',
		argumentsJson,
		options,
	};
}

/** Builds a workflow for the tests and the benchmark. A type is written like `our.mcpToolset` or `base.set@3.4`. */
export class Canvas {
	readonly path = randomUUID();
	readonly workflow: Workflow = {
		name: this.path,
		nodes: [],
		connections: {},
		settings: { executionOrder: 'v1' },
	};

	add(name: string, type: string, { parameters = {}, ...rest }: NodeSpec = {}): this {
		const [prefix, shortType, version = '1'] = type.split(/\.(?=[a-z])|@/);
		const position: [number, number] = [this.workflow.nodes.length * 220, 0];
		this.workflow.nodes.push({
			id: randomUUID(),
			name,
			type: `${PREFIXES[prefix]}.${shortType}`,
			typeVersion: Number(version),
			position,
			parameters: parameters as INodeParameters,
			...rest,
		});
		return this;
	}

	connect(
		from: string,
		to: string,
		output = 0,
		type: NodeConnectionType = 'main',
		input = 0,
	): this {
		const outputs = ((this.workflow.connections[from] ??= {})[type] ??= []);
		for (let index = 0; index <= output; index++) outputs[index] ??= [];
		outputs[output]?.push({ node: to, type, index: input });
		return this;
	}

	/** A webhook that takes `{items}`, and a node "Items" that gives them. By default it answers with the execution's id. */
	withTrigger(response: object = { options: { responseData: '={{ $execution.id }}' } }): this {
		return this.add('Webhook', 'base.webhook@2.1', {
			webhookId: this.path,
			parameters: { path: this.path, httpMethod: 'POST', ...response },
		})
			.add('Items', 'base.splitOut', { parameters: { fieldToSplitOut: 'body.items' } })
			.connect('Webhook', 'Items');
	}
}
