/** n8n takes any text as its time zone, and a wrong one must not fail every question. */
function knownOrUtc(timeZone: string): string {
	try {
		new Date().toLocaleString('en-GB', { timeZone });
		return timeZone;
	} catch {
		return 'UTC';
	}
}

/** Tells the model when a question was asked, on the workflow's clock. */
export function dateNote(at: number, workflowZone: string): string {
	const timeZone = knownOrUtc(workflowZone);
	const parts = new Intl.DateTimeFormat('en-GB', {
		timeZone,
		weekday: 'long',
		year: 'numeric',
		month: '2-digit',
		day: '2-digit',
		hour: '2-digit',
		minute: '2-digit',
		timeZoneName: 'longOffset',
	}).formatToParts(at);
	const { weekday, year, month, day, hour, minute, timeZoneName } = Object.fromEntries(
		parts.map(({ type, value }) => [type, value]),
	);
	return `Asked on ${weekday}, ${year}-${month}-${day}, at ${hour}:${minute} in the time zone ${timeZone} (${timeZoneName}).`;
}
