import { pause } from './dom';

export interface Progress {
	phase: string;
	html: string;
	reports: Array<{ state: string }>;
}

export interface Tally {
	accepted: number;
	rejected: number;
}

/** Whatever a link's JSON may hold. Each `html` is drawn by the server, with outside text escaped. */
export interface Reply extends Partial<Progress> {
	decided?: boolean;
	title?: string;
	message?: string;
	reason?: string;
	errors?: Record<string, string>;
	next?: string;
	yourVote?: Tally;
	calls?: unknown[];
	remainingMs?: number;
}

export interface Answer {
	/** `busy`: the execution runs. `gone`: n8n itself says that it no longer waits here. */
	kind: 'ours' | 'busy' | 'gone' | 'failed';
	/** 0 if no whole reply came. */
	status: number;
	reply: Reply;
}

export interface Watch {
	/** Nothing, if the watch was refused or broke off. */
	result: Promise<Progress | undefined>;
	isPending: boolean;
	stop(): void;
}

/** The portal may hold a vote for 20 s, and the server a watch for 15 minutes. */
const VOTE_TIMEOUT_MS = 25_000;
const READ_TIMEOUT_MS = 10_000;
export const WATCH_TIMEOUT_MS = 16 * 60_000;
const WATCH_START_MS = 2_000;

function request(
	url: string,
	init: RequestInit,
	timeoutMs: number,
	controller = new AbortController(),
): Promise<Response> {
	setTimeout(() => controller.abort(), timeoutMs);
	const headers = { Accept: 'application/json', ...init.headers };
	return fetch(url, { ...init, headers, cache: 'no-store', signal: controller.signal });
}

function kindOf({ status, headers }: Response, { message = '' }: Reply): Answer['kind'] {
	if (status === 409 && /running/.test(message)) return 'busy';
	if (headers.has('x-approval-reply')) return 'ours';
	return [200, 404].includes(status) || /finished/.test(message) ? 'gone' : 'failed';
}

export async function ask(url: string, body?: URLSearchParams): Promise<Answer> {
	try {
		const response = await (body
			? request(url, { method: 'POST', body }, VOTE_TIMEOUT_MS)
			: request(url, {}, READ_TIMEOUT_MS));
		const isJson = response.headers.get('content-type')?.includes('json');
		const reply: Reply = isJson ? await response.json() : {};
		return { kind: kindOf(response, reply), status: response.status, reply };
	} catch {
		return { kind: 'failed', status: 0, reply: {} };
	}
}

/** Returns once the server has the watch, since n8n would refuse it after the vote. */
export async function startWatch(): Promise<Watch> {
	const controller = new AbortController();
	const opening = request(
		location.href,
		{ headers: { Prefer: 'wait' } },
		WATCH_TIMEOUT_MS,
		controller,
	);
	const read = async (): Promise<Progress | undefined> => {
		const response = await opening;
		return response.ok ? response.json() : undefined;
	};
	const watch: Watch = {
		result: read()
			.catch(() => undefined)
			.finally(() => (watch.isPending = false)),
		isPending: true,
		stop: () => controller.abort(),
	};
	await Promise.race([opening.catch(() => undefined), pause(WATCH_START_MS)]);
	return watch;
}
