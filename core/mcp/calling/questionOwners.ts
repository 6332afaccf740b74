import { AsyncLocalStorage } from 'node:async_hooks';
import {
	type JSONRPCMessage,
	type JSONRPCRequest,
	RELATED_TASK_META_KEY,
	type Transport,
} from '@modelcontextprotocol/client';
import { Fault, findFault } from '../../fault';
import { digest, isObject, type JsonObject } from '../../json';

/** The requests during which a server may ask something. */
const MAY_ASK = ['tools/call', 'prompts/get', 'resources/read'];
const MOST_ANNOUNCEMENTS = 1_000;

/** Names the call or task that a question belongs to. Other requests have nobody to ask. */
export type Owner = string | null;

export const ownerOfTask = (taskId: string): string => `task ${taskId}`;

/** Works out whose question a server's request is, and never guesses. */
export class QuestionOwners {
	/** Another process has left a call or a task unfinished in the same session. */
	isBusyElsewhere = false;
	readonly unfinishedTasks = new Set<string>();
	/** The SDK reads a request's stream in the async context that sent the request. */
	private readonly context = new AsyncLocalStorage<Owner>();
	/** A request that was given up stays here, since the server may still be at work on it. */
	private readonly unanswered = new Map<string | number, Owner>();
	/** The words with which each task has said that it needs input, as digests. */
	private readonly announcements = new Map<string, string>();

	constructor(private readonly transport: Transport) {}

	attach(): void {
		const send = this.transport.send.bind(this.transport);
		this.transport.send = async (message, options) => {
			if (!('method' in message && 'id' in message && MAY_ASK.includes(message.method)))
				return send(message, options);
			this.unanswered.set(message.id, this.context.getStore() ?? null);
			try {
				await send(message, options);
			} catch (error) {
				if (findFault(error)?.details.hadNoEffect) this.unanswered.delete(message.id);
				throw error;
			}
		};
	}

	get isBusy(): boolean {
		return this.unanswered.size > 0 || this.unfinishedTasks.size > 0;
	}

	sendFor<Result>(owner: Owner, send: () => Result): Result {
		return this.context.run(owner, send);
	}

	/** To be told of the server's replies and notifications. */
	note(message: JSONRPCMessage): void {
		if ('method' in message) {
			if (message.method === 'notifications/tasks/status') this.noteStatus(message.params ?? {});
			return;
		}
		const isOurOwnFault = 'error' in message && message.error.data instanceof Fault;
		if (message.id !== undefined && !isOurOwnFault) this.unanswered.delete(message.id);
	}

	/** Undefined if it is not certain. */
	ownerOf({ params }: JSONRPCRequest, isAwaited: (owner: string) => boolean): Owner | undefined {
		const task: unknown = params?._meta?.[RELATED_TASK_META_KEY];
		if (isObject(task) && typeof task.taskId === 'string') return ownerOfTask(task.taskId);
		const ofStream = this.transport.hasPerRequestStream ? this.context.getStore() : undefined;
		if (ofStream !== undefined) return ofStream;
		const announcers = this.announcersOf(params?.message);
		if (announcers.length === 0) return this.onlyPossibleOwner(isAwaited);
		if (announcers.length > 1) return undefined;
		this.announcements.delete(announcers[0]);
		return ownerOfTask(announcers[0]);
	}

	private noteStatus({ taskId, status, statusMessage }: JsonObject): void {
		if (typeof taskId !== 'string') return;
		if (status !== 'input_required' || typeof statusMessage !== 'string')
			this.announcements.delete(taskId);
		else if (this.announcements.size < MOST_ANNOUNCEMENTS)
			this.announcements.set(taskId, digest(statusMessage));
	}

	/** FastMCP does not name the task in its question, but first gives the question as the task's status. */
	private announcersOf(message: unknown): string[] {
		if (typeof message !== 'string') return [];
		const words = digest(message);
		return [...this.announcements.keys()].filter((id) => this.announcements.get(id) === words);
	}

	private onlyPossibleOwner(isAwaited: (owner: string) => boolean): Owner | undefined {
		const owners = [...this.unanswered.values(), ...this.unfinishedTasks.values().map(ownerOfTask)];
		if (owners.length !== 1 || this.isBusyElsewhere) return undefined;
		const [owner] = owners;
		// While a call is parked, another process may be using the session.
		return owner === null || isAwaited(owner) ? owner : undefined;
	}
}
