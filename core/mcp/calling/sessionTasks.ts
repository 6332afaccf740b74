import type { Client } from '@modelcontextprotocol/client';
import { ANY_RESULT } from '../sdkGaps';
import type { QuestionDesk } from './questionDesk';
import { ownerOfTask } from './questionOwners';

/** The unfinished tasks that this process has started or polled in one session. */
export class SessionTasks {
	private readonly cancelling = new Set<Promise<unknown>>();

	constructor(
		private readonly unfinished: Set<string>,
		private readonly client: Client,
		private readonly questions: QuestionDesk,
		private readonly timeoutMs: () => number,
	) {}

	get areAny(): boolean {
		return this.unfinished.size > 0;
	}

	add(taskId: string): void {
		this.unfinished.add(taskId);
	}

	forget(taskId: string): void {
		this.unfinished.delete(taskId);
		this.questions.forget(ownerOfTask(taskId));
	}

	/** A refusal is passed over: the task may have ended, and nothing else can be done about it. */
	async cancel(taskId: string): Promise<void> {
		if (!this.unfinished.has(taskId)) return;
		this.forget(taskId);
		const request = { method: 'tasks/cancel', params: { taskId } };
		const sending = this.client
			.request(request, ANY_RESULT, { timeout: this.timeoutMs() })
			.catch(() => {});
		this.cancelling.add(sending);
		await sending;
		this.cancelling.delete(sending);
	}

	/** Also waits for cancellations that are under way, so that the session outlasts them. */
	async cancelAll(): Promise<void> {
		for (const taskId of this.unfinished) void this.cancel(taskId);
		await Promise.all(this.cancelling);
	}
}
