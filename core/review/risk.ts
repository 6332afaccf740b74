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

const RISK_LABELS: Record<Risk, string> = {
	destructive: 'Destructive',
	possiblyDestructive: 'Possibly destructive',
	writes: 'May change data',
	readOnly: 'Read-only, says the server',
};

/** A call that asks has begun, so its risk is no longer what is decided. */
export function labelOf(call: Pick<Approval, 'kind' | 'annotations'>): string {
	return call.kind === 'input' ? 'The server asks' : RISK_LABELS[riskOf(call)];
}

/** Sorts questions first, and then the gravest. */
export function riskRank(call: Pick<Approval, 'kind' | 'annotations'>): number {
	return call.kind === 'input' ? -1 : RISKS.indexOf(riskOf(call));
}
