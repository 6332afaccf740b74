import { Fault } from '../../core/fault';

/** The oldest release that passes the tests, of those tried. */
const OLDEST_N8N = '2.37.11';

function assertPresent(feature: unknown, what: string): void {
	if (typeof feature === 'function') return;
	throw new Fault(
		'setup',
		`This n8n is too old: it lacks ${what}`,
		`Upgrade to n8n ${OLDEST_N8N} or later.`,
	);
}

export function assertHasEgressFilter({
	helpers,
}: {
	helpers: { getSecureEgressFilter?: unknown };
}): void {
	assertPresent(
		helpers.getSecureEgressFilter,
		"getSecureEgressFilter, through which the nodes obey n8n's SSRF policy",
	);
}

export function assertHostIsSupported(context: {
	helpers: { getSecureEgressFilter?: unknown };
	onExecutionFinish?: unknown;
}): void {
	assertHasEgressFilter(context);
	assertPresent(
		context.onExecutionFinish,
		'onExecutionFinish, through which the nodes end their MCP sessions',
	);
}
