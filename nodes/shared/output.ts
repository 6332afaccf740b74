import type { IBinaryKeyData, IExecuteFunctions } from 'n8n-workflow';
import { binaryProperty, type ResultFile } from '../../core/mcp/result';
import { markup } from '../../core/review/html';

const MOST_WARNINGS = 10;

export async function binaryOf(
	context: IExecuteFunctions,
	files: ResultFile[],
): Promise<{ binary?: IBinaryKeyData }> {
	if (files.length === 0) return {};
	const binary: IBinaryKeyData = {};
	for (const [index, { data, fileName, mimeType }] of files.entries()) {
		binary[binaryProperty(index)] = await context.helpers.prepareBinaryData(
			Buffer.from(data, 'base64'),
			fileName,
			mimeType,
		);
	}
	return { binary };
}

/** The editor renders a hint as HTML, and warnings quote servers. */
export function showWarnings(context: IExecuteFunctions, warnings: string[]): void {
	for (const warning of [...new Set(warnings)].slice(0, MOST_WARNINGS)) {
		context.addExecutionHints({
			type: 'warning',
			location: 'outputPane',
			message: markup`${warning}`.markup,
		});
	}
}
