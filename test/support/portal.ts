import { randomUUID } from 'node:crypto';
import { Canvas } from '../../scripts/n8n/workflow';
import { until } from '../../scripts/standIns/http';
import { n8n } from './n8n';

/** Publishes an Approval Portal, and returns its production URL. */
export async function startPortal({ parameters, credentials } = {}) {
	const path = `approvals-${randomUUID()}`;
	const node = { webhookId: randomUUID(), parameters: { path, ...parameters }, credentials };
	const workflowId = await n8n.publish(
		new Canvas().add('Portal', 'our.approvalPortal', node).workflow,
	);
	const url = `${n8n.url}/webhook/${path}`;
	await until('the portal', async () => (await fetch(`${url}?probe`)).ok);
	return { url, workflowId };
}
