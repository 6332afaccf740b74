// A browser's picker gives a date and time with no zone, and a server wants them with an offset.

/** Blank if it is no date and time. */
export function wallClockOf(instant: string, timeZone: string): string {
	try {
		const zoned = Temporal.Instant.from(instant).toZonedDateTimeISO(timeZone);
		return zoned.toPlainDateTime().toString({ smallestUnit: 'minute' });
	} catch {
		return '';
	}
}

/** What cannot be read stays as it is, for the schema's check to refuse. */
export function withOffset(wallClock: string, timeZone: string): string {
	if (/(?:Z|[+-]\d\d:\d\d)$/i.test(wallClock)) return wallClock;
	try {
		const zoned = Temporal.PlainDateTime.from(wallClock).toZonedDateTime(timeZone);
		return zoned.toString({ timeZoneName: 'never' });
	} catch {
		return wallClock;
	}
}
