import { z } from 'zod';
import type { JsonObject } from '../json';
import { jsonObject } from '../storedShape';

export interface FileLabel {
	mimeType: string;
	fileName?: string;
}

/** n8n's binary storage. A file lasts as long as the execution that wrote it. */
export interface FileStore {
	/** Returns the handle to read it by, or null where n8n keeps files inside the execution. */
	write(bytes: Buffer, label: FileLabel): Promise<JsonObject | null>;
	read(handle: JsonObject): Promise<Buffer>;
}

export const reference = z.object({
	handle: jsonObject,
	/** The execution that wrote it. */
	executionId: z.string(),
	/** The length of the text or base64 that it stands for. */
	length: z.number(),
});

/** Text or base64. It is in the state itself until it has been stored, and where it cannot be. */
export const content = z.union([z.string(), reference]);

export type Content = z.output<typeof content>;
export type Encoding = 'utf8' | 'base64';

export interface KeptFile extends FileLabel {
	data: Content;
	encoding: Encoding;
}

export async function readBytes(
	store: FileStore,
	kept: Content,
	encoding: Encoding,
): Promise<Buffer> {
	return typeof kept === 'string' ? Buffer.from(kept, encoding) : store.read(kept.handle);
}

export async function readText(store: FileStore, kept: Content): Promise<string> {
	return typeof kept === 'string' ? kept : (await store.read(kept.handle)).toString();
}

/** Always encoded anew, so that a request has the same bytes before and after the file is stored. */
export async function readBase64(store: FileStore, kept: Content): Promise<string> {
	return (await readBytes(store, kept, 'base64')).toString('base64');
}
