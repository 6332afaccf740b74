import { isObject, type JsonObject, omit, withoutNulls } from '../json';
import { asText } from '../text';
import { isSet } from './errorText';

export interface ResultForm {
	content: JsonObject[];
	structuredContent: unknown;
	isError: boolean;
}

const ABOUT_A_BLOCK = ['type', 'annotations', '_meta', 'mimeType'];
const ABOUT_A_RESULT = ['_meta', 'resultType', 'ttlMs', 'cacheScope', 'isError', 'is_error'];
const WRAPPERS = ['toolResult', 'result'];
const DEEPEST_WRAPPING = 3;
export const DATA_URI = /^data:([\w.+-]+\/[\w.+-]+);base64,/;
const NOT_BASE64 = /[^\w+/=\r\n-]/;

const textBlock = (value: unknown): JsonObject => ({ type: 'text', text: asText(value) });

/** Serializers write null or an empty string for the fields of other types of block. */
function setFields(object: JsonObject): JsonObject {
	const entries = Object.entries(object).filter(([, value]) => value !== null && value !== '');
	return Object.fromEntries(entries);
}

/** A block whose file is where, and in the form that, the specification says. */
function asFile(block: JsonObject): JsonObject | undefined {
	// Anthropic's API has the file under `source`, and servers copy that.
	const fields = isObject(block.source) ? { ...block.source, ...omit(block, ['source']) } : block;
	const key = typeof fields.blob === 'string' ? 'blob' : 'data';
	const value = fields[key];
	if (typeof value !== 'string') return undefined;
	const [prefix = '', typeInUri] = DATA_URI.exec(value) ?? [];
	const mimeType = fields.mimeType ?? fields.mime_type ?? fields.media_type ?? typeInUri;
	const data = value.slice(prefix.length);
	const isFile = key === 'blob' || mimeType || block.type === 'image' || block.type === 'audio';
	if (!isFile || block.type === 'text' || NOT_BASE64.test(data)) return undefined;
	const rest = omit(fields, ['data', 'blob', 'mime_type', 'media_type']);
	return { ...rest, [key]: data, ...(mimeType !== undefined && { mimeType }) };
}

/** A resource's contents, with a file or with text. Whatever else it holds becomes its text. */
export function resourceForm(value: unknown): JsonObject {
	if (!isObject(value)) return { text: asText(value) };
	const contents = setFields(value);
	const file = asFile(contents);
	if (file) return file;
	const about = omit(contents, ['data', 'blob']);
	if ('text' in contents) return { ...about, text: asText(contents.text) };
	const data = omit(contents, [...ABOUT_A_BLOCK, 'uri', 'text']);
	return { ...about, text: Object.keys(data).length > 0 ? asText(data) : '' };
}

function blockForm(value: unknown): JsonObject {
	if (!isObject(value)) return textBlock(value);
	const block = setFields(isSet(value.resource) ? value : omit(value, ['resource']));
	if (isObject(block.resource)) return { ...block, resource: resourceForm(block.resource) };
	if (block.type === 'resource_link' && typeof block.uri === 'string')
		return { name: block.uri, ...block };
	const file = asFile(block);
	if (file) return file;
	// With no type it is no block but a record, whose every field is data.
	const data = typeof block.type === 'string' ? omit(block, ABOUT_A_BLOCK) : block;
	const keys = Object.keys(data);
	if (keys.length === 0) return textBlock('');
	if (keys.length === 1 && ['text', block.type].includes(keys[0]))
		return { ...omit(block, keys), ...textBlock(data[keys[0]]) };
	const isText = block.type === 'text' && keys.includes('text') && !('data' in block);
	return isText ? { ...block, ...textBlock(block.text) } : textBlock(value);
}

/** One value or a list of them, as a list with no gaps. */
export function listOf(value: unknown): unknown[] {
	return [value].flat(2).filter((entry) => entry !== null && entry !== undefined);
}

/** Content of any shape, as blocks of the known types. An unknown one becomes its JSON text. */
export function blocksForm(content: unknown): JsonObject[] {
	return listOf(content).map(blockForm);
}

/** What a result holds beside the given fields and those that are about it. */
export function otherData(raw: JsonObject, known: string[]): JsonObject | undefined {
	const rest = withoutNulls(omit(raw, [...ABOUT_A_RESULT, ...known]));
	return Object.keys(rest).length > 0 ? rest : undefined;
}

function reportsError(raw: JsonObject): boolean {
	const flag = raw.isError ?? raw.is_error;
	if (flag === true || flag === 1 || /^true$/i.test(asText(flag))) return true;
	const failed = listOf(raw.content).map((block) => isObject(block) && block.type === 'error');
	return failed.includes(true) && (flag !== false || !failed.includes(false));
}

const saysNothing = (block: JsonObject): boolean => block.type === 'text' && block.text === '';

/** A tool's result as the specification has it, with all the data of one that strays from that. */
export function resultForm(raw: JsonObject, depth = 0): ResultForm {
	const form = {
		content: blocksForm(raw.content),
		structuredContent: raw.structuredContent ?? raw.structured_content ?? undefined,
		isError: reportsError(raw),
	};
	const rest = otherData(raw, ['content', 'structuredContent', 'structured_content']);
	if (!rest) return form;
	if (!form.content.every(saysNothing)) {
		const explanation = isSet(rest.error) ? [textBlock({ error: rest.error })] : [];
		return { ...form, content: [...form.content, ...explanation] };
	}
	const [key, ...otherKeys] = Object.keys(rest);
	const isWrapper = WRAPPERS.includes(key) && otherKeys.length === 0 && depth < DEEPEST_WRAPPING;
	if (!isWrapper) {
		const isError = form.isError || (isSet(rest.error) && raw.isError !== false);
		return { ...form, content: [textBlock(rest)], isError };
	}
	const wrapped = rest[key];
	const inner = resultForm(isObject(wrapped) ? wrapped : { content: wrapped }, depth + 1);
	return {
		content: inner.content,
		structuredContent: inner.structuredContent ?? form.structuredContent,
		isError: inner.isError || form.isError,
	};
}
