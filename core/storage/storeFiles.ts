import { type Ran, ranOf } from '../calls/call';
import { sizeOf } from '../json';
import type { Question, Run, Turn } from '../run/state';
import type { Host, Work } from '../run/work';
import { giveWay } from '../timeLimit';
import { type Content, type KeptFile, readBytes } from './fileStore';
import { chartLabel, wholeResultLabel } from './labels';
import { warnOfUnreadable } from './readResults';

type Owner = Pick<Work, 'host' | 'question'>;

/** A smaller result is not worth a file. */
const LARGEST_INLINE_RAW = 20_000;
const QUESTIONS_AT_ONCE = 4;

/**
 * Returns what the state is to hold. A retry copies the earlier execution's files, since n8n may
 * prune that one while the retry waits. What cannot be written stays as it is, until the next pass.
 */
async function store({ host, question }: Owner, file: KeptFile): Promise<Content> {
	const { data, encoding, ...label } = file;
	const { files, executionId } = host;
	if (typeof data !== 'string' && data.executionId === executionId) return data;
	const bytes = await readBytes(files, data, encoding).catch((error: unknown) =>
		warnOfUnreadable(question, 'A file of the earlier execution', error),
	);
	if (!bytes) return data;
	const handle = await files.write(bytes, label).catch(() => null);
	if (handle) return { handle, executionId, length: data.length };
	return typeof data === 'string' ? data : bytes.toString(encoding);
}

async function storeRaw(owner: Owner, raw: NonNullable<Ran['raw']>): Promise<Ran['raw']> {
	// Nothing reads it once the answer has been made from it.
	if (owner.question.ending?.finishReason === 'answered') return undefined;
	const isInline = 'text' in raw;
	if (isInline && sizeOf(raw, LARGEST_INLINE_RAW) <= LARGEST_INLINE_RAW) return raw;
	const data = isInline ? JSON.stringify(raw) : raw;
	const stored = await store(owner, { data, encoding: 'utf8', mimeType: 'application/json' });
	return typeof stored === 'string' ? JSON.parse(stored) : stored;
}

async function storeResults(owner: Owner, turns: Turn[]): Promise<void> {
	for (const call of turns.flatMap(({ calls }) => calls)) {
		const ran = ranOf(call);
		if (!ran) continue;
		for (const file of ran.files ?? [])
			file.data = await store(owner, { ...file, encoding: 'base64' });
		if (ran.wholeResult !== undefined) {
			const label = wholeResultLabel(call);
			ran.wholeResult = await store(owner, { ...label, data: ran.wholeResult, encoding: 'utf8' });
		}
		if (ran.raw) ran.raw = await storeRaw(owner, ran.raw);
	}
}

/** Frees the memory of the results that the model has just been shown. */
export function storeLatestResults(work: Work): Promise<void> {
	return storeResults(work, work.question.turns.slice(-2));
}

async function storeQuestion(host: Host, question: Question): Promise<void> {
	await giveWay();
	const owner = { host, question };
	await storeResults(owner, question.turns);
	for (const [index, chart] of question.charts.entries())
		if (chart.png !== null)
			chart.png = await store(owner, { ...chartLabel(index), data: chart.png, encoding: 'base64' });
}

/** Moves all files, charts and large results out of the state, which n8n writes at every wait. It never fails. */
export async function storeFiles({ questions }: Run, host: Host): Promise<void> {
	const waiting = questions.values();
	const storeInTurn = async (): Promise<void> => {
		for (const question of waiting) await storeQuestion(host, question);
	};
	await Promise.all(Array.from({ length: QUESTIONS_AT_ONCE }, storeInTurn));
}
