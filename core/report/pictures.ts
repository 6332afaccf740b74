import { binaryProperty, type ResultFile } from '../mcp/result';
import { filesOf } from '../run/answer';
import type { Question } from '../run/state';

/** A file of an Answer. `property` is its binary property, and so its `cid:` name in mail. */
export interface AnswerFile extends ResultFile {
	property: string;
	/** What stands for it where it cannot be shown. */
	description: string;
}

/** What every mail client and n8n's chat can show. An SVG could also run a script. */
const PICTURE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];

/** The charts, as `chart`, `chart_1` and so on, and then the files of the calls. */
export function answerFiles(question: Question): AnswerFile[] {
	const charts = question.charts.flatMap(({ png, title }, index) => {
		if (png === null) return [];
		const property = index === 0 ? 'chart' : `chart_${index}`;
		const description = title || 'Chart';
		return { property, description, fileName: `${property}.png`, mimeType: 'image/png', data: png };
	});
	const returned = filesOf(question).map((file, index) => ({
		...file,
		property: binaryProperty(index),
		description: file.fileName ?? 'Image from a tool',
	}));
	return [...charts, ...returned];
}

export function picturesOf(question: Question): AnswerFile[] {
	return answerFiles(question).filter(({ mimeType }) => PICTURE_TYPES.includes(mimeType));
}
