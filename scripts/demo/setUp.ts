import type { INodeCredentials } from 'n8n-workflow';
import type { N8n } from '../n8n/instance';
import { template, type TemplateParts, TEMPLATES } from '../n8n/templates';
import { type Inbox, type Mail, startInbox } from '../standIns/inbox';
import { startMcpServer } from '../standIns/mcpServer';
import { MODEL_NAME, startScriptedModel } from '../standIns/models/scriptedModel';
import { databaseTools } from './database';
import { helpdeskTools } from './helpdesk';
import type { DemoModel } from './realModel';
import { startSalesServer } from './sales';
import { demoScript } from './script';

export interface Demo {
	inbox: Inbox;
	parts: TemplateParts;
	/** By template name. */
	workflowIds: Record<string, string>;
	close(): Promise<unknown>;
}

/** Starts the helpdesk, the databases, the inbox and, unless a real one is given, the scripted model, and imports every template. */
export async function setUpDemo(
	n8n: N8n,
	realModel?: DemoModel,
	onMail?: (mail: Mail) => void,
): Promise<Demo> {
	const [inbox, helpdesk, database, sales, scripted] = await Promise.all([
		startInbox(onMail),
		startMcpServer({ name: 'demo-helpdesk', tools: helpdeskTools() }),
		startMcpServer({ name: 'demo-database', tools: databaseTools() }),
		startSalesServer(n8n.home),
		startScriptedModel(demoScript),
	]);
	const { provider, model, type, data } = realModel ?? {
		...scripted.through('openaiChat'),
		model: MODEL_NAME,
	};
	const credentials = {
		model: await n8n.credential(type, data, realModel ? 'Your model' : 'Scripted model'),
		server: await n8n.credential(
			'mcpInsightServerApi',
			{ serverName: 'Helpdesk', url: helpdesk.url },
			'Demo helpdesk',
		),
		smtp: await n8n.credential('smtp', inbox.credential, 'Local inbox'),
	};
	const ownServers: Record<string, INodeCredentials> = {
		'pubmed-search': await n8n.credential('mcpInsightServerApi', { preset: 'pubMed' }, 'PubMed'),
		'monday-report': await n8n.credential(
			'mcpInsightServerApi',
			{ serverName: 'Sales database', url: sales.url },
			'Demo sales',
		),
		'operations-queue': await n8n.credential(
			'mcpInsightServerApi',
			{ serverName: 'Orders', url: database.url },
			'Demo database',
		),
	};
	const parts = { provider, model, credentials };
	const workflowIds: Demo['workflowIds'] = {};
	for (const name of TEMPLATES) {
		const server = ownServers[name] ?? credentials.server;
		workflowIds[name] = (
			await n8n.save(template(name, { ...parts, credentials: { ...credentials, server } }))
		).id;
	}
	return {
		inbox,
		parts,
		workflowIds,
		close: () =>
			Promise.all([inbox, helpdesk, database, sales, scripted].map((server) => server.close())),
	};
}
