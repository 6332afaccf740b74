import { Fault } from '../../core/fault';
import { digest, hasRoundedInteger, type JsonObject } from '../../core/json';
import { declinedNotice } from '../../core/mcp/calling/inputRequests';
import type { InputAnswer, InputRequest } from '../../core/mcp/callStep';
import { type Catalog, describeSetAside, isReadOnly, type Tool } from '../../core/mcp/catalog';
import { addressOf } from '../../core/mcp/config/server';
import { emptinessNotice, resultAsText, roundingNotice } from '../../core/mcp/result';
import type { ServerClient } from '../../core/mcp/serverClient';
import { memo } from '../../core/memo';
import { listSome, shorten } from '../../core/text';
import { type Item, requiredLocator, type Task } from './item';
import { readArguments } from './readArguments';

/** A client lasts one run of the node, so each run lists once. */
const catalogs = new WeakMap<ServerClient, Promise<Catalog>>();

async function findTool(client: ServerClient, name: string): Promise<Tool> {
	const { tools, setAside } = await memo(catalogs, client, () => client.listTools());
	const tool = tools.find((each) => each.name === name);
	if (tool) return tool;
	const server = client.endpoint.config.name;
	const flawed = setAside.find((each) => each.name === name);
	if (flawed)
		throw new Fault(
			'protocol',
			describeSetAside(server, flawed),
			"Have the server's maker correct it.",
		);
	throw new Fault(
		'input',
		`${server} has no tool called "${name}"`,
		`Choose one of: ${listSome(
			tools.map((each) => each.name),
			20,
		)}.`,
	);
}

export function readCall(item: Item): () => Promise<Task> {
	const name = requiredLocator(item, 'tool', 'tool');
	const args = readArguments(item, 'tool');
	if (hasRoundedInteger(args))
		throw new Fault(
			'input',
			'Arguments: a whole number is too large to pass on exactly',
			'Give it as a string.',
		);
	return () => prepareCall(item, name, args);
}

async function prepareCall(item: Item, name: string, args: JsonObject): Promise<Task> {
	const client = await item.client();
	const tool = await findTool(client, name);
	return {
		isCall: true,
		writeContent: isReadOnly(tool)
			? undefined
			: digest([addressOf(client.endpoint.config), name, args]),
		mayOverlap: isReadOnly(tool) || item.options.concurrentWrites === true,
		async run() {
			const declined = new Set<string>();
			const decline = ({ message }: InputRequest): InputAnswer => {
				const warning = declinedNotice(message, 'the MCP Connector has nobody to ask');
				if (!declined.has(warning)) item.warn(warning);
				declined.add(warning);
				return { action: 'decline' };
			};
			const result = await client.callTool(tool, args, undefined, decline).catch((fault: Fault) => {
				if (fault.details.hadNoEffect || fault.code === 'rejected') throw fault;
				throw new Fault(
					fault.code,
					fault.message,
					`The outcome is unknown: the call may have run, so it is not repeated. ${fault.remedy}`,
				);
			});
			if (result.isError)
				throw new Fault(
					'rejected',
					`${name} reported an error: ${shorten(resultAsText(result), 2_000)}`,
					'Check the arguments, and the state of the server.',
				);
			const { text, content, structuredContent = null, files } = result;
			const notice = [client.takeNotice(), roundingNotice(result), emptinessNotice(result)]
				.filter(Boolean)
				.join(' ');
			if (notice) item.warn(notice);
			const warning = [...declined, notice].filter(Boolean).join(' ');
			return [{ json: { text, content, structuredContent, ...(warning && { warning }) }, files }];
		},
	};
}
