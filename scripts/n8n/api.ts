import { parse } from 'flatted';
import type {
	IDataObject,
	INodeCredentials,
	INodeExecutionData,
	IRunExecutionData,
} from 'n8n-workflow';
import { until } from '../standIns/http';
import type { Workflow } from './workflow';

export const OWNER = { email: 'owner@example.com', password: 'Local-demo-1' };

export interface Execution {
	id: string;
	status: string;
	data: IRunExecutionData;
	storedBytes: number;
	/** The message and the description of the error that ended it. */
	error: string;
	/** What a node gave on one output, over all its runs. */
	items(node: string, output?: number): INodeExecutionData[];
	json(node: string, output?: number): IDataObject[];
}

export class N8nApi {
	cookie = '';

	constructor(readonly url: string) {}

	async rest<Data = IDataObject>(method: string, path: string, body?: unknown): Promise<Data> {
		const response = await fetch(`${this.url}/rest${path}`, {
			method,
			headers: { 'content-type': 'application/json', cookie: this.cookie },
			body: body === undefined ? undefined : JSON.stringify(body),
		});
		const text = await response.text();
		if (!response.ok)
			throw new Error(`${method} ${path} gave ${response.status}: ${text.slice(0, 1_000)}`);
		this.cookie = response.headers.getSetCookie().at(0)?.split(';')[0] ?? this.cookie;
		return JSON.parse(text).data;
	}

	async setUpOwner(): Promise<void> {
		await this.rest('POST', '/owner/setup', { ...OWNER, firstName: 'Demo', lastName: 'Owner' });
	}

	/** Returns what a node's `credentials` holds. */
	async credential(type: string, data: object, name = type): Promise<INodeCredentials> {
		const { id } = await this.rest<{ id: string }>('POST', '/credentials', { name, type, data });
		return { [type]: { id, name } };
	}

	async save(workflow: Workflow): Promise<{ id: string; versionId: string }> {
		return this.rest('POST', '/workflows', workflow);
	}

	async publish(workflow: Workflow): Promise<string> {
		const { id, versionId } = await this.save(workflow);
		await this.rest('POST', `/workflows/${id}/activate`, { versionId });
		return id;
	}

	/** Posts to a production webhook, which may take a moment to appear after publishing. */
	post(path: string, body: unknown): Promise<Response> {
		return until(`the webhook ${path}`, async () => {
			const response = await fetch(`${this.url}/webhook/${path}`, {
				method: 'POST',
				headers: { 'content-type': 'application/json' },
				body: JSON.stringify(body),
			});
			return response.status !== 404 && response;
		});
	}

	async execution(id: string): Promise<Execution> {
		const stored = await this.rest<{ status: string; data: string }>('GET', `/executions/${id}`);
		const data: IRunExecutionData = parse(stored.data);
		// An execution that has only just been created has no data.
		const { error, runData = {} } = data?.resultData ?? {};
		const items = (node: string, output = 0): INodeExecutionData[] =>
			(runData[node] ?? []).flatMap((run) => Object.values(run.data ?? {})[0]?.[output] ?? []);
		return {
			id,
			status: stored.status,
			data,
			storedBytes: Buffer.byteLength(stored.data),
			error: error ? `${error.message} ${error.description ?? ''}` : '',
			items,
			json: (node, output) => items(node, output).map(({ json }) => json),
		};
	}

	reaches(id: string, statuses: string[], timeoutMs = 200_000): Promise<Execution> {
		const check = async (): Promise<Execution | false> => {
			const execution = await this.execution(id);
			return statuses.includes(execution.status) && execution;
		};
		return until(`execution ${id} to be ${statuses.join(' or ')}`, check, timeoutMs, 200);
	}

	/** Does what "Retry execution" does. Returns the new execution's id once it has parked or ended. */
	async retry(id: string): Promise<string> {
		return (await this.rest<{ id: string }>('POST', `/executions/${id}/retry`, {})).id;
	}

	finished(id: string): Promise<Execution> {
		return this.reaches(id, ['success', 'error', 'crashed', 'canceled']);
	}
}
