/** The largest end, at or before `end`, that does not split a two-unit character. */
export function safeEnd(text: string, end: number): number {
	if (end >= text.length) return text.length;
	return end > 1 && /[\uD800-\uDBFF]/.test(text[end - 1]) ? end - 1 : end;
}

export function shorten(text: string, length: number): string {
	return text.length <= length ? text : `${text.slice(0, safeEnd(text, length - 1))}…`;
}

/** Enough of a server's reply to recognise it, on one line. Half a token could not be redacted, so no word is split. */
export function excerpt(text: string, length = 300): string {
	return shorten(
		text
			.slice(0, length + 1_700)
			.replace(/\s+/g, ' ')
			.trim(),
		length,
	).replace(/[\w.~+/=%-]+…$/, '…');
}

export function withoutFullStop(sentence: string): string {
	return sentence.replace(/\.$/, '');
}

export function plural(count: number, noun: string): string {
	return `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
}

export function listSome(names: readonly string[], most = 10): string {
	const shown = names.slice(0, most).join(', ');
	return names.length > most ? `${shown} and ${names.length - most} more` : shown;
}

/** Splits a list as people type it: with commas, semicolons or one entry a line. */
export function splitList(text: string): string[] {
	const entries = text.split(/[,;\r\n]/).map((entry) => entry.trim());
	return [...new Set(entries.filter(Boolean))];
}

export function withoutCodeFence(text: string): string {
	const trimmed = text.trim();
	const isFenced = trimmed.length >= 6 && trimmed.startsWith('```') && trimmed.endsWith('```');
	return isFenced ? trimmed.slice(3, -3).replace(/^\w+/, '') : trimmed;
}

/** No longer text is another spelling of a key, and a pasted megabyte would be slow to compare. */
const LONGEST_KEY = 200;

/** Products spell the same key as `server_url`, `serverUrl` or `ServerURL`. */
export function plainKey(key: string): string {
	return key.length > LONGEST_KEY ? key : key.replace(/[\s_-]/g, '').toLowerCase();
}

/** An expression can put a number or an object where text is expected. */
export function asText(value: unknown): string {
	return typeof value === 'object' && value !== null ? JSON.stringify(value) : String(value ?? '');
}
