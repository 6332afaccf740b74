import { binaryProperty } from '../mcp/result';
import { filesOf } from './answer';
import type { Question } from '../run/state';
import type { KeptFile } from '../storage/fileStore';
import { chartLabel, chartProperty } from '../storage/labels';

/** A file of an Answer. `property` is its name in the item's binary data. */
export interface AnswerFile extends KeptFile {
	property: string;
	/** What stands for it where it cannot be shown. */
	description: string;
}

/** What mail clients and n8n's chat show. An SVG could also make its reader fetch something. */
export const PICTURE_EXTENSIONS = new Map([
	['image/png', 'png'],
	['image/jpeg', 'jpg'],
	['image/gif', 'gif'],
	['image/webp', 'webp'],
]);

/** The charts, as `chart`, `chart_1` and so on, and then the files of the calls. */
export function answerFiles(question: Question): AnswerFile[] {
	const charts = question.charts.flatMap(({ png, title }, index): AnswerFile | [] => {
		if (png === null) return [];
		const property = chartProperty(index);
		const description = title || 'Chart';
		return { property, description, ...chartLabel(index), data: png, encoding: 'base64' };
	});
	const returned = filesOf(question).map((file, index) => ({
		...file,
		property: binaryProperty(index),
		description: file.fileName ?? 'Image from a tool',
	}));
	return [...charts, ...returned];
}

export function picturesOf(question: Question): AnswerFile[] {
	return answerFiles(question).filter(({ mimeType }) => PICTURE_EXTENSIONS.has(mimeType));
}
