import { auditRow } from './auditLog';
import type { Work } from '../run/work';
import type { Call } from '../run/state';

type Settlement = Pick<Call, 'status' | 'reason' | 'outcome' | 'durationMs'> & { result: string };

/** The only way that a call ends, which is why each has exactly one audit row. */
export function settle(
	{ question, toolbox, host }: Work,
	call: Call,
	settlement: Settlement,
): void {
	Object.assign(call, settlement, { phase: 'settled', executionId: host.executionId });
	if (call.kind === 'helper') return;
	host.audit.record(auditRow(question, call), toolbox.setup.toolsets[call.toolset ?? -1]?.node);
}

export function block(work: Work, call: Call, reason: string): void {
	settle(work, call, {
		status: 'blocked',
		reason,
		result: `The call was blocked and did not run: ${reason}`,
	});
}
