import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import type { INode, INodeCredentials } from 'n8n-workflow';
import { until } from '../standIns/http';
import type { N8nApi } from './api';
import { locate, type Workflow } from './workflow';

export interface TemplateParts {
	provider: string;
	model: string;
	credentials: Partial<Record<'model' | 'server' | 'smtp' | 'slack', INodeCredentials>>;
}

export const TEMPLATES = readdirSync('workflows').map((file) => file.replace('.json', ''));

function credentialsFor(
	{ type, parameters }: INode,
	{ credentials }: TemplateParts,
): INodeCredentials | undefined {
	if (type.endsWith('.aiInsightAgent')) return credentials.model;
	if (/\.mcp(Toolset|Connector)$/.test(type)) return credentials.server;
	const channel = type.endsWith('.waitForApproval') && (parameters.channel ?? 'email');
	if (type.endsWith('.emailSend') || channel === 'email') return credentials.smtp;
	return channel === 'slack' ? credentials.slack : undefined;
}

/** A template from `workflows/`, filled in as its sticky note asks. */
export function template(name: string, parts: TemplateParts): Workflow {
	return fillIn(JSON.parse(readFileSync(`workflows/${name}.json`, 'utf8')), parts);
}

export function fillIn(workflow: Workflow, parts: TemplateParts): Workflow {
	for (const node of workflow.nodes) {
		node.credentials = credentialsFor(node, parts);
		if (node.type.endsWith('.aiInsightAgent'))
			Object.assign(node.parameters, { provider: parts.provider, model: locate(parts.model) });
	}
	return workflow;
}

/** Does what the editor's Execute workflow button does, and returns the execution's id. */
export async function executeManually(
	n8n: N8nApi,
	workflowId: string,
	trigger: string,
): Promise<string> {
	const { executionId } = await n8n.rest<{ executionId: string }>(
		'POST',
		`/workflows/${workflowId}/run`,
		{ triggerToStartFrom: { name: trigger } },
	);
	return executionId;
}

/** Publishes a chat workflow with n8n's hosted chat page switched on. */
export async function publishChat(
	n8n: N8nApi,
	workflow: Workflow,
): Promise<{ id: string; url: string }> {
	const trigger = workflow.nodes.find(({ type }) => type.endsWith('.chatTrigger')) as INode;
	trigger.parameters.public = true;
	trigger.webhookId = randomUUID();
	const id = await n8n.publish(workflow);
	const url = `${n8n.url}/webhook/${trigger.webhookId}/chat`;
	await until('the chat page', async () => (await fetch(url)).ok);
	return { id, url };
}
