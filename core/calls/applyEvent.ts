import { latestCalls } from '../run/state';
import type { Work } from '../run/work';
import { auditRow } from './auditRow';
import type { Call } from './call';
import { type CallEvent, transition } from './transition';

/** Moves a call of the question's last turn on. Every call ends here, which is why each has exactly one audit row. */
export function applyEvent({ question, toolbox, host }: Work, call: Call, event: CallEvent): Call {
	const calls = latestCalls(question);
	const place = calls.lastIndexOf(call);
	if (place < 0) throw new Error(`The call ${call.id} has moved on since it was read`);
	const next = transition(call, event, host.executionId);
	calls[place] = next;
	if (next.state === 'begun' && next.on.kind === 'task')
		host.board.tasks[next.id] = next.on.progress;
	else if (call.state === 'begun') delete host.board.tasks[next.id];
	if (next.state === 'settled' && next.kind !== 'builtIn') {
		const node = next.toolset === null ? undefined : toolbox.setup.toolsets[next.toolset].node;
		const row = auditRow(question.text, next);
		host.audit.record(row, node);
		const { status, outcome, approver, durationMs } = row;
		if (next.askedOf.length > 0)
			host.board.outcomes[next.id] = {
				status,
				outcome,
				approver,
				durationMs,
				wasEdited: row.requestedArgs !== null,
			};
	}
	return next;
}

export function block(work: Work, call: Call, reason: string): Call {
	return applyEvent(work, call, { type: 'blocked', reason });
}

export function allow(work: Work, call: Call): Call {
	return applyEvent(work, call, { type: 'permitted', permit: { by: 'policy' } });
}
