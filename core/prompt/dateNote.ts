/** Tells the model when a question was asked, on the workflow's clock. */
export function dateNote(at: number, timeZone: string): string {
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
