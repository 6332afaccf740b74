import { type Ran, ranOf, type RawResult, type SettledCall } from '../calls/call';
import { Fault, messageOf } from '../fault';
import { type Question, warn } from '../run/state';
import type { Work } from '../run/work';
import { excerpt } from '../text';
import { readText } from './fileStore';

function unreadable(what: string, error: unknown): string {
	return `${what} could not be read from n8n's binary storage (${excerpt(messageOf(error))})`;
}

export function warnOfUnreadable(question: Question, what: string, error: unknown): undefined {
	warn(question, `${unreadable(what, error)}.`);
}

/** All of a result, also if it was cut. Undefined, with a warning, if the storage fails. */
export function wholeResultOf(
	{ host, question }: Work,
	call: SettledCall,
): Promise<string | undefined> {
	return readText(host.files, ranOf(call)?.wholeResult ?? call.result).catch((error: unknown) =>
		warnOfUnreadable(question, `The rest of a result of ${call.tool}`, error),
	);
}

export async function readRaw({ host }: Work, raw: NonNullable<Ran['raw']>): Promise<RawResult> {
	if ('text' in raw) return raw;
	try {
		return JSON.parse(await readText(host.files, raw));
	} catch (error) {
		const remedy = 'The call has run. Check the storage, and retry the execution.';
		throw new Fault('setup', unreadable("The call's result", error), remedy);
	}
}
