import { isObject, type JsonObject } from '../../json';

/** What servers want back of a message. They refuse other fields that they themselves send. */
const REASONING_FIELD = /reasoning|thinking|thought|signature|encrypted|extra_content|provider_/;
const TEXT_FIELDS = ['text', 'summary', 'thinking'];

/** A signature ends a block, and an encrypted block comes whole. */
function continues(block: JsonObject, piece: JsonObject): boolean {
	const agrees = (key: string): boolean =>
		(piece[key] ?? block[key]) === (block[key] ?? piece[key]);
	const hasText = TEXT_FIELDS.some((key) => typeof block[key] === 'string');
	const addsText = TEXT_FIELDS.some((key) => piece[key]);
	return hasText && ['type', 'index', 'id'].every(agrees) && !(block.signature && addsText);
}

function joinBlock(block: JsonObject, piece: JsonObject): JsonObject {
	const added = Object.entries(piece).map(([key, value]) => {
		const earlier = block[key];
		const isText = TEXT_FIELDS.includes(key) && typeof earlier === 'string';
		return [key, isText ? earlier + (value ?? '') : value || (earlier ?? value)];
	});
	return { ...block, ...Object.fromEntries(added) };
}

function joinBlocks(blocks: unknown[], pieces: unknown[]): unknown[] {
	for (const piece of pieces) {
		const last = blocks.at(-1);
		if (isObject(last) && isObject(piece) && continues(last, piece))
			blocks[blocks.length - 1] = joinBlock(last, piece);
		else blocks.push(piece);
	}
	return blocks;
}

function join(earlier: unknown, piece: unknown): unknown {
	if (typeof earlier === 'string' && typeof piece === 'string') return earlier + piece;
	if (Array.isArray(earlier) && Array.isArray(piece)) return joinBlocks(earlier, piece);
	return isObject(earlier) && isObject(piece) ? { ...earlier, ...piece } : piece;
}

/** Adds the reasoning of a message, or of a streamed piece of one, to the fields so far. */
export function addReasoning(fields: Map<string, unknown>, piece: JsonObject): void {
	for (const [key, value] of Object.entries(piece))
		if (value !== null && REASONING_FIELD.test(key)) fields.set(key, join(fields.get(key), value));
}
