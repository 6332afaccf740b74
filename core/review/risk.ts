import type { Approval } from '../waiting/approval';

/** The gravest first. */
const RISKS = ['destructive', 'possiblyDestructive', 'writes', 'readOnly'] as const;

export type Risk = (typeof RISKS)[number];

/** By the server's own hints, which nothing here can verify. Where they are silent, MCP assumes the worst. */
export function riskOf({ annotations }: Pick<Approval, 'annotations'>): Risk {
	if (annotations?.destructiveHint === true) return 'destructive';
	if (annotations?.readOnlyHint === true) return 'readOnly';
	return annotations?.destructiveHint === false ? 'writes' : 'possiblyDestructive';
}

export const RISK_LABELS: Record<Risk, string> = {
	destructive: 'Destructive',
	possiblyDestructive: 'Possibly destructive',
	writes: 'May change data',
	readOnly: 'Read-only, says the server',
};

/** Sorts the gravest first. */
export function riskRank(call: Pick<Approval, 'annotations'>): number {
	return RISKS.indexOf(riskOf(call));
}
