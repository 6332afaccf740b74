import type { Approval } from '../waiting/approval';

export type Risk = 'destructive' | 'readOnly' | 'writes';

/** By the server's own hints, which nothing here can verify. */
export function riskOf({ annotations }: Approval): Risk {
	if (annotations?.destructiveHint === true) return 'destructive';
	return annotations?.readOnlyHint === true ? 'readOnly' : 'writes';
}

export const RISK_LABELS: Record<Risk, string> = {
	destructive: 'Destructive',
	readOnly: 'Read-only, says the server',
	writes: 'May change data',
};
