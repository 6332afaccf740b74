import {
	BINARY_IN_JSON_PROPERTY,
	type IBinaryData,
	type IExecuteFunctions,
	type INodeExecutionData,
	isBinaryValue,
} from 'n8n-workflow';
import type { OfferedFile } from '../../core/prompt/attachments';

/** A workflow whose binary mode is "combined" keeps an item's files among its fields. */
function binariesOf({ binary, json }: INodeExecutionData): Map<string, IBinaryData> {
	const entries = Object.entries(binary ?? json[BINARY_IN_JSON_PROPERTY] ?? {});
	return new Map(entries.filter(([, file]) => isBinaryValue(file)));
}

export function offeredFiles(
	{ helpers }: IExecuteFunctions,
	item: INodeExecutionData,
): Promise<OfferedFile[]> {
	return Promise.all(
		[...binariesOf(item)].map(async ([key, { id, data, mimeType, fileName }]) => ({
			key,
			mimeType,
			fileName: fileName || key,
			bytes: id
				? (await helpers.getBinaryMetadata(id)).fileSize
				: Buffer.byteLength(data, 'base64'),
		})),
	);
}

/** In base64. */
export async function readFile(
	{ helpers }: IExecuteFunctions,
	item: INodeExecutionData,
	key: string,
): Promise<string> {
	const file = binariesOf(item).get(key) ?? key;
	return (await helpers.getBinaryDataBuffer(0, file)).toString('base64');
}
