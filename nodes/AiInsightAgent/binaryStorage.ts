import type { IBinaryData, IBinaryKeyData, IExecuteFunctions } from 'n8n-workflow';
import type { AnswerFile } from '../../core/answer/pictures';
import type { FileStore } from '../../core/storage/fileStore';

/** A handle is what an item holds of a file. Only n8n's in-memory mode gives it no id. */
export function binaryStorage({ helpers }: IExecuteFunctions): FileStore {
	return {
		async write(bytes, { fileName, mimeType }) {
			const binary = await helpers.prepareBinaryData(bytes, fileName, mimeType);
			return binary.id ? binary : null;
		},
		read: (handle) => helpers.getBinaryDataBuffer(0, handle as IBinaryData),
	};
}

async function binaryFor({ helpers }: IExecuteFunctions, file: AnswerFile): Promise<IBinaryData> {
	const { data, encoding, fileName, mimeType } = file;
	// A copy, since n8n changes the id in place when it hands a file to a parent workflow.
	if (typeof data !== 'string') return { ...(data.handle as IBinaryData) };
	const bytes = Buffer.from(data, encoding);
	// In every mode, n8n also reads a file that the item itself holds.
	return helpers
		.prepareBinaryData(bytes, fileName, mimeType)
		.catch(() => ({ data: bytes.toString('base64'), fileName, mimeType }));
}

/** An Answer's binary data, which points to the files that are already stored. */
export async function answerBinary(
	context: IExecuteFunctions,
	files: AnswerFile[],
): Promise<IBinaryKeyData | undefined> {
	if (files.length === 0) return undefined;
	const binary: IBinaryKeyData = {};
	for (const file of files) binary[file.property] = await binaryFor(context, file);
	return binary;
}
