import type { IDataObject, ISupplyDataFunctions } from 'n8n-workflow';
import type { ToolSource } from '../../core/tools/toolSource';
import { withResources } from '../../core/tools/resourceSource';
import { serverSource } from '../../core/tools/serverSource';
import { systemClock } from '../../core/clock';
import { addressOf } from '../../core/mcp/config/server';
import type { ServerClient } from '../../core/mcp/serverClient';
import { lazy, memo } from '../../core/memo';
import type { Limiters } from '../../core/net/limiter/limiters';
import { Outage } from '../../core/net/outage';
import { addLogEntry, type LogEntry } from '../shared/internals/logEntry';
import { perItem } from '../shared/parameters';
import { serverClients } from '../shared/serverClients';
import { readsResources, readToolset, type ToolsetParameters } from './readSettings';

/** What an MCP Toolset hands to the agent. It reads nothing, and connects to nothing, until it is asked. */
export class Toolset {
	readonly node: string;
	private readonly sources = new Map<ServerClient, ToolSource>();
	private readonly sourcesWithResources = new Map<ServerClient, ToolSource>();
	private readonly outages = new Map<string, Outage>();
	private readonly reader = lazy(() =>
		perItem(this.context, ['approval', 'include', 'tools', 'options'], (item) =>
			readToolset(this.context, item),
		),
	);
	private readonly optionsReader = lazy(() =>
		perItem(
			this.context,
			['options'],
			(item) => this.context.getNodeParameter('options', item, {}) as IDataObject,
		),
	);
	private readonly clients = lazy(() => serverClients(this.context));

	constructor(private readonly context: ISupplyDataFunctions) {
		this.node = context.getNode().name;
	}

	parameters(question: number): ToolsetParameters | undefined {
		return this.reader()(question);
	}

	client(question: number, options = this.optionsReader()(question)): Promise<ServerClient> {
		return this.clients()(question, options);
	}

	async source(question: number, options = this.optionsReader()(question)): Promise<ToolSource> {
		const client = await this.client(question, options);
		const source = memo(this.sources, client, () => serverSource(client));
		if (!readsResources(options)) return source;
		return memo(this.sourcesWithResources, client, () => withResources(source, client));
	}

	/** Once a run has started there is work to lose, so this source waits for a server that is down. */
	async sourceForCalls(question: number, limiters: Limiters): Promise<ToolSource> {
		const client = await this.client(question);
		const signal = this.context.getExecutionCancelSignal();
		const address = addressOf(client.endpoint.config);
		client.rideOut(memo(this.outages, address, () => new Outage(systemClock, signal)));
		client.limitBy(limiters);
		return this.source(question);
	}

	get shownEntries(): number {
		return this.context.getNextRunIndex();
	}

	show(entry: LogEntry): void {
		addLogEntry(this.context, entry);
	}
}
