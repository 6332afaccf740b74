import { setTimeout as sleep } from 'node:timers/promises';
import type { IWebhookFunctions } from 'n8n-workflow';
import { messageOf } from '../../core/fault';
import type { Board } from '../../core/waiting/board';
import { keyStore } from '../shared/internals/keyStore';
import { parkIdOf, snapshotReader } from '../shared/review/snapshot';

/** The claims that this process holds, and since when. Under a concurrency limit, one may wait long for its turn. */
const held = new Map<string, number>();

/** n8n ends the response only after it has tried to resume. The client may have gone before that. */
async function resumeAttempt(context: IWebhookFunctions): Promise<void> {
	const response = context.getResponseObject();
	if (!response.closed) await new Promise((resolve) => response.once('close', resolve));
	while (!response.writableEnded) await sleep(100, undefined, { ref: false });
}

/**
 * Guarantee 3. n8n reads an execution, runs `webhook()`, and then writes that copy back if the status
 * is `waiting`, even if the execution has run and parked again meanwhile. So a request may resume it
 * only while it holds this claim, and has seen under it that its copy is still the stored one.
 */
export class ParkClaim {
	private readonly key: string;

	constructor(
		private readonly context: IWebhookFunctions,
		readonly parkId: string,
	) {
		this.key = `${context.getExecutionId()}:${parkId}`;
	}

	get isHeldHere(): boolean {
		return held.has(this.key);
	}

	/** n8n stores nothing while a resume waits for its turn, but the approvers' clocks already stand still. */
	stopClocksIfHeld(board: Board): void {
		if (board.parkId === this.parkId) board.busySince ??= held.get(this.key) ?? null;
	}

	async take(): Promise<boolean> {
		if (this.isHeldHere) return false;
		held.set(this.key, Date.now());
		let isEntered = false;
		let isCurrent = false;
		try {
			isEntered = await keyStore(this.context, 'claim').add(this.key);
			isCurrent =
				isEntered &&
				parkIdOf(await snapshotReader(this.context, this.context.getExecutionId())()) ===
					this.parkId;
			return isCurrent;
		} finally {
			if (isCurrent) void resumeAttempt(this.context).then(() => this.release());
			else if (isEntered) await this.release();
			else held.delete(this.key);
		}
	}

	async release(): Promise<void> {
		await keyStore(this.context, 'claim')
			.remove(this.key)
			.catch((error: unknown) =>
				this.context.logger.warn(`A claim was not released: ${messageOf(error)}`),
			);
		held.delete(this.key);
	}
}
