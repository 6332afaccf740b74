import type { Message } from '../model';

/** A model that quotes a result may indent it anew, and undo the escapes of JSON. */
function bare(text: string): string {
	return text.replace(/\\+[nrt]?|\s+/g, '');
}

/** Whether a piece of a reply stands in a tool's result, and so is not the model's own. */
export function quotesResult(piece: string, messages: Message[]): boolean {
	const wanted = bare(piece);
	return messages.some(
		(message) =>
			message.role === 'results' && message.reports.some(({ text }) => bare(text).includes(wanted)),
	);
}
