import { type IExecuteFunctions, NodeConnectionTypes } from 'n8n-workflow';
import { Fault } from '../../core/fault';
import { lazy, memo } from '../../core/memo';
import { chatModelSource } from '../../core/models/chatModel/adapter';
import { isChatModel } from '../../core/models/chatModel/langChain';
import type { ModelSource } from '../../core/models/model';
import { canvas, storedCredential } from '../shared/internals/nodeContext';
import { variesByItem } from '../shared/parameters';
import { MODEL_INPUTS, type ModelRole, modelRoles } from './inputs';
import type { RunOptions } from './readSettings';
import type { SubNodes } from './subNodes';

const connectionType = NodeConnectionTypes.AiLanguageModel;

const OTHER_REMEDY: Record<ModelRole, string> = {
	first: 'choose another provider',
	fallback: 'turn off the Use a Fallback Model option',
};

/** The Chat Model nodes on the agent's inputs. */
export class ChatModels {
	/** In the order of the inputs. */
	readonly roles: ModelRole[];
	private readonly sources = new Map<number, Promise<ModelSource[]>>();

	constructor(
		private readonly context: IExecuteFunctions,
		private readonly subNodes: SubNodes,
		{ provider, useFallback }: RunOptions,
	) {
		this.roles = modelRoles(provider, useFallback);
	}

	async source(role: ModelRole, question: number): Promise<ModelSource> {
		return (await this.all(question))[this.roles.indexOf(role)];
	}

	/** Questions share their models, and so what is known of an outage, unless an expression varies. */
	async all(question: number): Promise<ModelSource[]> {
		if (this.roles.length === 0) return [];
		const index = question > 0 && (await this.varies()) ? question : 0;
		return memo(this.sources, index, () => this.supply(index));
	}

	/** A depth of -1 also gives the models behind a Model Selector. */
	private attached(depth: number): string[] {
		return this.context
			.getParentNodes(this.context.getNode().name, { connectionType, depth })
			.filter(({ disabled }) => !disabled)
			.map(({ name }) => name);
	}

	private readonly varies = lazy(async (): Promise<boolean> => {
		const nodes = this.attached(-1).map((name) => canvas(this.context).nodes[name]);
		const credentials = nodes.flatMap((node) =>
			Object.keys(node.credentials ?? {}).map((type) => storedCredential(this.context, type, node)),
		);
		const settings = [
			...nodes.map(({ parameters }) => parameters),
			...(await Promise.all(credentials)),
		];
		return settings.some((each) => variesByItem(each));
	});

	private nodeOn(role: ModelRole, input: number): string {
		const agent = this.context.getNode().name;
		const { connections } = canvas(this.context);
		const name = this.attached(1).find((each) =>
			connections[each][connectionType]
				.flat()
				.some((to) => to?.node === agent && to.index === input),
		);
		if (name) return name;
		throw new Fault(
			'setup',
			`The agent's ${MODEL_INPUTS[role]} input has no node, or one that is deactivated`,
			`Connect a Chat Model node to it, or ${OTHER_REMEDY[role]}.`,
		);
	}

	private async supply(question: number): Promise<ModelSource[]> {
		const names = this.roles.map((role, input) => this.nodeOn(role, input));
		// n8n supplies them in the order of `attached`, which is not that of the inputs.
		const supplied = [await this.subNodes.chatModels(question)].flat();
		return names.map((name) => {
			const model = supplied[this.attached(1).indexOf(name)];
			if (isChatModel(model)) return chatModelSource(name, model);
			throw new Fault(
				'setup',
				`"${name}" cannot call tools`,
				'Connect a Chat Model node in its place.',
			);
		});
	}
}
