import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { N8n } from '../../scripts/n8n/instance';
import { Canvas, locate } from '../../scripts/n8n/workflow';
import { startInbox } from '../../scripts/standIns/inbox';
import { MODEL_NAME } from '../../scripts/standIns/models/scriptedModel';
import { kept } from './cleanUp';
import { mcpServer, scriptedModel } from './servers';

export const installation = JSON.parse(process.env.MCP_INSIGHT_INSTALLATION);

/** The test file's n8n, once `useN8n` has started it. */
export let n8n;

export function useN8n(start = () => N8n.start(installation), timeoutMs = 300_000) {
	beforeAll(async () => (n8n = await start()), timeoutMs);
	afterAll(() => n8n?.stop());
}

export const withEnv = (env) => N8n.start(installation, { env });

/** Runs one statement on the SQLite database of the test file's n8n, and returns its rows. */
export function sql(statement, ...values) {
	const database = new DatabaseSync(join(n8n.home, '.n8n/database.sqlite'), { timeout: 10_000 });
	try {
		return database.prepare(statement).all(...values);
	} finally {
		database.close();
	}
}

/** Publishes a canvas, and returns ways to run it on items. A string is a question. */
export async function published(canvas) {
	const workflowId = await n8n.publish(canvas.workflow);
	const post = (items) =>
		n8n.post(canvas.path, {
			items: items.map((item) => (typeof item === 'string' ? { question: item } : item)),
		});
	const start = async (...items) => (await post(items.length > 0 ? items : [{}])).text();
	return { workflowId, post, start, run: async (...items) => n8n.finished(await start(...items)) };
}

/** Publishes a workflow whose node Sub runs another workflow on its items. */
export const parentOf = ({ workflowId }) =>
	published(
		new Canvas()
			.withTrigger()
			.add('Sub', 'base.executeWorkflow@1.2', { parameters: { workflowId: locate(workflowId) } })
			.connect('Items', 'Sub'),
	);

export const serverCredential = (data) =>
	n8n.credential('mcpInsightServerApi', { serverName: 'Helpdesk', ...data });

export async function connectorFlow(credential, parameters, node = {}) {
	const credentials = node.credentials ?? (await serverCredential(credential));
	const canvas = new Canvas()
		.withTrigger()
		.add('Connector', 'our.mcpConnector', { parameters, credentials, ...node })
		.connect('Items', 'Connector');
	return { ...(await published(canvas)), credentials };
}

/**
 * Items → Agent ⇄ Wait, with a Toolset, and a server, model and inbox of its own.
 * `wire` replaces the connections of the Approval branch; `extend` adds to the canvas.
 */
export async function agentFlow({
	api = 'openaiChat',
	script,
	server,
	credential,
	toolset = {},
	options = {},
	agent = {},
	wait = {},
	waitNode = {},
	trigger,
	modelCredential,
	from = 'Items',
	wire,
	extend,
} = {}) {
	server ??= await mcpServer();
	const [model, inbox] = await Promise.all([scriptedModel(script), kept(startInbox())]);
	const through = model.through(api);
	const credentials = await serverCredential({ url: server.url, ...credential });
	const canvas = new Canvas()
		.withTrigger(trigger)
		.add('Agent', 'our.aiInsightAgent', {
			credentials: await n8n.credential(through.type, { ...through.data, ...modelCredential }),
			...agent,
			parameters: {
				provider: through.provider,
				model: locate(MODEL_NAME),
				question: '={{ $json.question }}',
				options: { ...through.options, ...options },
				...agent.parameters,
			},
		})
		.add('Toolset', 'our.mcpToolset', { parameters: toolset, credentials })
		.add('Wait', 'our.waitForApproval', {
			parameters: { fromEmail: 'n8n@example.com', toEmail: 'ops@example.com', ...wait },
			credentials: await n8n.credential('smtp', inbox.credential),
			...waitNode,
		})
		.connect(from, 'Agent')
		.connect('Toolset', 'Agent', 0, 'ai_tool');
	await (wire ? wire(canvas) : canvas.connect('Agent', 'Wait', 1).connect('Wait', 'Agent'));
	await extend?.(canvas);
	const flow = await published(canvas);
	return {
		...flow,
		server,
		model,
		inbox,
		canvas,
		credentials,
		link: async () => (await inbox.next(150_000)).link,
		/** The answers of an execution that must succeed. */
		async answers(id) {
			const execution = await n8n.finished(id);
			expect([execution.status, execution.error]).toEqual(['success', '']);
			return execution.json('Agent');
		},
		async ask(...questions) {
			return this.answers(await flow.start(...questions));
		},
	};
}

export function setNode(fields, includeOtherFields = true) {
	const assignments = Object.entries(fields).map(([name, value]) => ({
		id: name,
		name,
		value,
		type: typeof value === 'string' ? 'string' : 'object',
	}));
	return { parameters: { assignments: { assignments }, includeOtherFields } };
}

export function ifNode(expression) {
	const conditions = [
		{
			id: '1',
			leftValue: `={{ ${expression} }}`,
			operator: { type: 'boolean', operation: 'true', singleValue: true },
		},
	];
	return {
		parameters: {
			conditions: {
				options: { version: 2, typeValidation: 'loose' },
				combinator: 'and',
				conditions,
			},
		},
	};
}

/** A published sub-workflow that posts each of its items to a URL. */
export function forwarder(url) {
	return n8n.publish(
		new Canvas()
			.add('Start', 'base.executeWorkflowTrigger@1.1', {
				parameters: { inputSource: 'passthrough' },
			})
			.add('Post', 'base.httpRequest@4.2', {
				parameters: {
					method: 'POST',
					url,
					sendBody: true,
					specifyBody: 'json',
					jsonBody: '={{ JSON.stringify($json) }}',
				},
			})
			.connect('Start', 'Post').workflow,
	);
}

export async function editCredential(credentials, data) {
	const [[type, { id, name }]] = Object.entries(credentials);
	await n8n.rest('PATCH', `/credentials/${id}`, { name, type, data });
}

/** Calls a node's method as the editor does. */
export function editorCall(route, type, credentials, currentNodeParameters, methodName, rest = {}) {
	const nodeTypeAndVersion = { name: `n8n-nodes-mcp-insight.${type}`, version: 1 };
	return n8n.rest('POST', `/dynamic-node-parameters/${route}`, {
		nodeTypeAndVersion,
		credentials,
		currentNodeParameters,
		methodName,
		path: 'parameters.tool',
		...rest,
	});
}
