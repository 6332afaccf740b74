import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import {
	hasRoundedInteger,
	isObject,
	type JsonObject,
	mapStrings,
	mayHoldLongInteger,
	omit,
	SIZE_OF_A_VALUE,
	sizeOf,
	tryParseExactJson,
	tryParseJson,
} from '../json';
import { lazy, memo } from '../memo';
import { DATA_URI, resultForm } from './resultForm';

export interface ResultFile {
	mimeType: string;
	/** Base64. */
	data: string;
	fileName?: string;
}

export interface ToolResult {
	isError: boolean;
	text: string;
	/** The server's blocks, with each file's data replaced by `binaryProperty`. */
	content: JsonObject[];
	structuredContent?: unknown;
	files: ResultFile[];
}

export function binaryProperty(fileIndex: number): string {
	return fileIndex === 0 ? 'data' : `data_${fileIndex}`;
}

/** A Map compares long keys of one length with each other, one by one. */
const keyOf = (data: string): string => hash('sha256', data, 'base64');

function fileNameIn(uri: unknown): string | undefined {
	const [path] = String(uri ?? '').split(/[?#]/, 1);
	const name =
		path
			.slice(-200)
			.split(/[/\\:]/)
			.at(-1) ?? '';
	return /.\.\w+$/s.test(name) ? name : undefined;
}

/** Collects files, keeping one copy of each however often a result repeats it. */
export class FileShelf {
	readonly files: ResultFile[] = [];
	private readonly indexByKey = new Map<string, number>();
	private readonly lengths = new Set<number>();

	add(data: string, mimeType: unknown, uri?: unknown): string {
		const index = memo(this.indexByKey, keyOf(data), () => this.files.length);
		this.files[index] ??= { data, mimeType: String(mimeType ?? 'application/octet-stream') };
		this.lengths.add(data.length);
		const fileName = fileNameIn(uri);
		if (fileName) this.files[index].fileName ??= fileName;
		return binaryProperty(index);
	}

	private has(data: string): boolean {
		return this.lengths.has(data.length) && this.indexByKey.has(keyOf(data));
	}

	/** Takes the file out of a resource's contents or a content block. */
	take(block: JsonObject): JsonObject {
		if (isObject(block.resource)) return { ...block, resource: this.take(block.resource) };
		const data = block.data ?? block.blob;
		if (typeof data !== 'string') return block;
		const property = this.add(data, block.mimeType, block.uri);
		return { ...omit(block, ['data', 'blob']), binaryProperty: property };
	}

	/** Takes data URIs, and copies of files already here, out of structured data. */
	takeFromStrings(value: unknown): unknown {
		return mapStrings(value, (text) => {
			const [prefix, mimeType] = DATA_URI.exec(text) ?? [];
			if (!prefix && !(text.length > 64 && this.has(text))) return text;
			return `[file: ${this.add(text.slice(prefix?.length), mimeType)}]`;
		});
	}
}

export function textOf(blocks: JsonObject[]): string {
	return blocks
		.map((block) => (isObject(block.resource) ? block.resource : block))
		.map((block) => (block.type === 'resource_link' ? `${block.name}: ${block.uri}` : block.text))
		.filter((text) => typeof text === 'string' && text)
		.join('\n');
}

export function readToolResult(sent: JsonObject): ToolResult {
	const raw = resultForm(sent);
	const shelf = new FileShelf();
	const blocks = raw.content.map((block) => shelf.take(block));
	const structuredContent = shelf.takeFromStrings(withExactNumbers(raw.structuredContent, blocks));
	// Servers repeat structured data as text, and with it any file that it holds.
	const mirrors = mirrorTest(raw.structuredContent);
	const content = blocks.map((block) =>
		shelf.files.length > 0 && mirrors(block.text)
			? { ...block, text: JSON.stringify(structuredContent) }
			: block,
	);
	return {
		isError: raw.isError,
		text: textOf(content),
		content,
		structuredContent,
		files: shelf.files,
	};
}

/** A test of whether a text is a copy of the structured data. */
function mirrorTest(structured: unknown): (text: unknown) => boolean {
	// Comparing costs as much as the data is large, so text that is too short to be a copy is spared it.
	const shortest = lazy(() => sizeOf(structured, Infinity) / SIZE_OF_A_VALUE);
	return (text) => {
		if (typeof text !== 'string' || structured === undefined || text.length < shortest())
			return false;
		if (isDeepStrictEqual(tryParseJson(text), structured)) return true;
		return mayHoldLongInteger(text) && isDeepStrictEqual(tryParseExactJson(text), structured);
	};
}

/** The SDK has rounded any long id by now, but the copy that servers send as text still has its digits. */
function withExactNumbers(structured: unknown, blocks: JsonObject[]): unknown {
	const mirrors = mirrorTest(structured);
	const copy = hasRoundedInteger(structured) && blocks.find(({ text }) => mirrors(text));
	return copy ? tryParseExactJson(copy.text as string) : structured;
}

/** For structured data that came with no such copy. */
export function roundingNotice({ structuredContent }: ToolResult): string | undefined {
	if (!hasRoundedInteger(structuredContent)) return undefined;
	return 'Whole numbers of 16 digits or more in this result may be rounded. Do not use them as ids.';
}

/** So that an empty item does not pass for data. */
export function emptinessNotice({
	text,
	structuredContent,
	files,
}: ToolResult): string | undefined {
	const isEmpty = !text && structuredContent === undefined && files.length === 0;
	return isEmpty ? 'The tool reported success, but returned no content.' : undefined;
}

export function textResult(text: string): ToolResult {
	return { isError: false, text, content: [{ type: 'text', text }], files: [] };
}

/** Everything that a result says, each thing once. */
export function resultAsText({ text, content, structuredContent, files }: ToolResult): string {
	const wrapsText =
		isObject(structuredContent) && isDeepStrictEqual(Object.values(structuredContent), [text]);
	const mirrors = mirrorTest(structuredContent);
	const isRepeated = wrapsText || content.some((block) => mirrors(block.text));
	const parts = [
		text,
		structuredContent === undefined || isRepeated ? '' : JSON.stringify(structuredContent),
		...files.map(
			({ fileName, mimeType }) =>
				`[A file is attached to the answer: ${fileName ?? 'unnamed'}, ${mimeType}]`,
		),
	];
	return parts.filter(Boolean).join('\n') || '[The tool returned nothing.]';
}
