import type { Call } from '../calls/call';
import { openCalls } from '../run/state';
import type { Asked, Host } from '../run/work';
import type { Board } from './board';
import { approvalFor, type Outgoing, waitingCalls } from './dispatch';

/** Most tasks end this soon, and parking for them would only be slower. */
const SHORT_TASK_MS = 5_000;
/** Each waking stores the execution twice, and keeps approvers' votes out for a moment. */
const SHORTEST_PARKING_MS = 3_000;

interface Task {
	asked: Asked;
	call: Call;
	dueAt: number;
	isShort: boolean;
}

/** The one that is to be polled first comes first. */
function tasksOf(questions: Asked[]): Task[] {
	return questions
		.flatMap((asked) =>
			openCalls(asked.question).flatMap((call) => {
				if (call.state !== 'begun' || call.on.kind !== 'task') return [];
				const { dueAt } = call.on;
				return { asked, call, dueAt, isShort: dueAt < call.startedAt + SHORT_TASK_MS };
			}),
		)
		.sort((a, b) => a.dueAt - b.dueAt);
}

/** Sleeps until the next poll, if the pass is to wait for it itself. False if the pass should end. */
export async function sleepUntilPoll(questions: Asked[], host: Host): Promise<boolean> {
	const { clock, signal, board, approvalBranch } = host;
	const tasks = tasksOf(questions);
	if (tasks.length === 0 || questions.some((asked) => waitingCalls(asked).length > 0)) return false;
	// An item that came back without reaching a wait node would do so again.
	const canPark = approvalBranch === 'waitNode' && !board.poll?.isOnBranch;
	if (canPark && !tasks.some(({ isShort }) => isShort)) return false;
	await clock.sleep(Math.max(0, tasks[0].dueAt - clock.now()), signal);
	return true;
}

/** Tells the wait nodes when to wake the agent. If no other item leads to one, a task's does. */
export function dispatchTasks(questions: Asked[], board: Board, now: number): Outgoing[] {
	const first = tasksOf(questions).at(0);
	const isOnBranch = questions.every((asked) => waitingCalls(asked).length === 0);
	board.poll = first
		? { dueAt: Math.max(first.dueAt, now + SHORTEST_PARKING_MS), isOnBranch }
		: null;
	if (!first || !isOnBranch) return [];
	const { asked, call } = first;
	return [{ question: asked.index, approval: { ...approvalFor(asked, call), stillWaiting: true } }];
}
