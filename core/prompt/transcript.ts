import { visibleArgs } from '../calls/arguments';
import { type Call, isSettled, ranOf } from '../calls/call';
import { digest, isObject } from '../json';
import type { ResultForModel, Message, RetoldCall } from '../models/model';
import { replayableName } from '../models/replayable';
import type { Turn } from '../run/state';
import type { Work } from '../run/work';
import { CALL_TOOL } from '../tools/builtInTools';
import { fitImages } from './fitImages';
import { type ImagesByCall, readImages } from './resultImages';
import { shownResult } from './shownResult';

function retoldIdentity({ id, request }: Call): Pick<RetoldCall, 'id' | 'name'> {
	return { id: digest(id).slice(0, 9), name: replayableName(request.name) };
}

/** With the arguments that the model asked for, since the result tells it of an edit. */
export function retoldCall({ toolbox }: Work, call: Call): RetoldCall {
	const visible = visibleArgs(toolbox, { ...call, args: call.requestedArgs ?? call.args });
	const args = isObject(visible) ? visible : {};
	if (call.request.name !== CALL_TOOL.name) return { ...retoldIdentity(call), args };
	const name =
		call.kind === 'tool' && call.toolset !== null ? toolbox.toolOf(call).alias : call.tool;
	return { ...retoldIdentity(call), args: { name, arguments: args } };
}

function turnMessages(
	work: Work,
	{ text, native, calls, feedback }: Turn,
	index: number,
	images: ImagesByCall,
): Message[] {
	const { retoldTurns, turnsWithChangedPast } = work.question.conversation;
	const own = index < retoldTurns ? null : native?.message;
	const reports = calls.filter(isSettled).map((call): ResultForModel => ({
		...(own ? call.request : retoldIdentity(call)),
		text: shownResult(work, call).text,
		images: images.get(call) ?? [],
		isError: ranOf(call)?.outcome !== 'success',
	}));
	const messages: Message[] = [];
	if (own)
		messages.push({ role: 'turn', native: own, hasPastChanged: index < turnsWithChangedPast });
	else if (text.trim() || calls.length > 0)
		messages.push({ role: 'retoldTurn', text, calls: calls.map((call) => retoldCall(work, call)) });
	if (reports.length > 0) messages.push({ role: 'results', reports });
	if (feedback) messages.push({ role: 'user', text: feedback });
	return messages;
}

/** The memory, and the question. Its notes come last, after all that other questions share. */
export async function opening({ host, index, question }: Work, addition = ''): Promise<Message[]> {
	const { notes, files } = question.conversation;
	const noted = notes.length > 0 ? `[${notes.join(' ')}]` : '';
	const text = [question.text, addition, noted].filter(Boolean).join('\n\n');
	const attached = await Promise.all(
		files.map(async ({ key, ...file }) => ({ ...file, data: await host.readFile(index, key) })),
	);
	return [...question.history, { role: 'user', text, files: attached }];
}

/** Signatures and prompt caches rely on it growing only at the end, unless a model refuses it or images overflow it. */
export async function transcript(work: Work): Promise<Message[]> {
	const start = await opening(work);
	const questionFiles = start.flatMap((message) => ('files' in message && message.files) || []);
	fitImages(work, questionFiles);
	const images = await readImages(work);
	const { turns } = work.question;
	return [...start, ...turns.flatMap((turn, index) => turnMessages(work, turn, index, images))];
}
