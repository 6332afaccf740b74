import type { IExecuteFunctions } from 'n8n-workflow';
import { noticeFor } from '../../core/waiting/asking';
import type { Board } from '../../core/waiting/board';
import { type Change, takeChanges } from '../../core/waiting/changes';
import type { Phase } from '../../core/waiting/standing';
import { onceExecutionIsStored } from '../shared/internals/storedExecution';
import type { Message, Messenger } from './channels/channel';
import { messageFor } from './message';

const PHASES: Partial<Record<string, Phase>> = { waiting: 'parked', success: 'ended' };

/** The calls that have left the request are told of with the earlier ones. */
function openMessage(context: IExecuteFunctions, board: Board, change: Change): Message {
	const notice = noticeFor(board, change.requestId, 'request', board.busySince ?? Date.now());
	const awaited = new Set(notice.calls.map(({ callId }) => callId));
	const left = change.reports.filter(({ callId }) => !awaited.has(callId));
	return messageFor(context, { ...notice, earlier: [...left, ...notice.earlier] });
}

/**
 * Updates the node's messages now, and again once n8n has stored this stretch of the execution:
 * the last calls end after the node's last run, and no other node has its credential.
 */
export async function updateMessages(
	context: IExecuteFunctions,
	board: Board,
	messenger: Messenger,
): Promise<void> {
	const nodeId = context.getNode().id;
	const hasAsked = Object.values(board.requests).some((request) => request.nodeId === nodeId);
	if (!hasAsked || !messenger.openUpdater) return;
	const update = await messenger.openUpdater();
	const updateChanged = (phase: Phase): void => {
		for (const change of takeChanges(board, nodeId, phase))
			update(change, change.state === 'open' ? openMessage(context, board, change) : undefined);
	};
	// No call runs while this node does, so the calls stand as they would in a parked execution.
	updateChanged('parked');
	onceExecutionIsStored(context, `messages of ${nodeId}`, (status) =>
		updateChanged(PHASES[status] ?? 'failed'),
	);
}
