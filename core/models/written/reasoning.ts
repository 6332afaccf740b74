import { tryParseJson } from '../../json';
import type { Message, ModelReply } from '../model';
import { quotesResult } from './quotesResult';

export interface ReasoningTags {
	open: string;
	close: string;
}

interface Answer {
	text: string;
	/** Given if the reasoning had no opening tag. */
	loneClosingTag?: string;
}

/** Of the text before a tag, enough to tell a quotation from chance. */
const QUOTE_LENGTH = 6;

const ELEMENTS = ['think', 'thinking', 'thought', 'reasoning', 'seed:think'];

export const REASONING_TAGS: ReasoningTags[] = [
	...ELEMENTS.map((name) => ({ open: `<${name}>`, close: `</${name}>` })),
	{ open: '[THINK]', close: '[/THINK]' },
	{ open: '◁think▷', close: '◁/think▷' },
	{ open: '<|begin_of_thought|>', close: '<|end_of_thought|>' },
	{ open: '<|channel>thought', close: '<channel|>' },
	{ open: '<|channel|>analysis<|message|>', close: '<|channel|>final<|message|>' },
];

export function openingTags(text: string): ReasoningTags | undefined {
	return REASONING_TAGS.find(({ open }) => text.startsWith(open));
}

/** As in "<think> and </think> enclose a model's reasoning". */
export function namesBothTags(between: string): boolean {
	return ['and', 'or', '/', '...', '…'].includes(between.trim());
}

/** Whether what follows this text is in a code block, a code span or a block quote. */
export function endsInQuotation(before: string): boolean {
	const lines = before.split('\n');
	const fences = lines.filter((line) => /^(```|~~~)/.test(line.trimStart())).length;
	const line = lines[lines.length - 1];
	return fences % 2 === 1 || /^( {4}|\t| *>)/.test(line) || line.split(/`+/).length % 2 === 0;
}

function afterLeadingBlocks(text: string): string {
	for (let rest = text; ;) {
		const start = rest.trimStart();
		const tags = openingTags(start);
		if (!tags) return rest;
		const inside = start.slice(tags.open.length);
		const end = inside.indexOf(tags.close);
		// Without an end, it is a sentence about the tag, or reasoning that never came to an answer.
		if (end < 0) return /^ [a-z]/.test(inside) ? rest : '';
		if (namesBothTags(inside.slice(0, end))) return rest;
		rest = inside.slice(end + tags.close.length).trimStart();
	}
}

/** A sentence that mentions a tag has a space, a quote or a bracket before it. */
function endsReasoning(before: string, after: string): boolean {
	if (endsInQuotation(before)) return false;
	if (/^[.!?] $/.test(before.slice(-2))) return !/^ [a-z]/.test(after);
	return !/[ "'“‘(*]/.test(before.slice(-1)) || /^\r?\n/.test(after);
}

/** A chat template may write the opening tag into the prompt, so that the reply has only the end. */
function afterUnopenedBlock({ text, calls }: ModelReply, messages: Message[]): Answer {
	for (const { open, close } of REASONING_TAGS) {
		const end = text.indexOf(close);
		if (end < 0) continue;
		const before = text.slice(0, end);
		const after = text.slice(end + close.length);
		const isFollowed = calls.length > 0 || after.trim() !== '';
		// Without its last character, the opening tag is also found when it has attributes.
		if (!isFollowed || before.includes(open.slice(0, -1)) || !endsReasoning(before, after))
			continue;
		const isData =
			tryParseJson(text) !== undefined ||
			quotesResult(before.slice(-QUOTE_LENGTH) + close, messages);
		if (!isData) return { text: after.trimStart(), loneClosingTag: close };
	}
	return { text };
}

/** The text without the reasoning that leads it. */
export function withoutReasoning(reply: ModelReply, messages: Message[]): Answer {
	if (openingTags(reply.text.trimStart())) return { text: afterLeadingBlocks(reply.text) };
	return afterUnopenedBlock(reply, messages);
}
