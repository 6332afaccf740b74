import { MEGABYTE } from '../limits';
import { isPdf, PDF_TYPE } from '../models/model';
import type { AgentSettings } from '../run/settings';
import type { QuestionFile } from '../run/state';
import { shorten } from '../text';

export const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];

/** In base64. Anthropic's limit for one image, the lowest of the three. */
export const LARGEST_IMAGE = 5 * MEGABYTE;
/** In base64. Gemini's limit for a request with inline files, the lowest of the three. */
export const LARGEST_TOTAL = 20 * MEGABYTE;
/** In one request. With more, Anthropic takes only small ones. */
export const MOST_IMAGES = 20;

const OTHER_SPELLINGS = new Map([
	['image/jpg', 'image/jpeg'],
	['image/pjpeg', 'image/jpeg'],
	['application/x-pdf', PDF_TYPE],
]);

export interface OfferedFile extends QuestionFile {
	bytes: number;
}

export interface ChosenFiles {
	files: QuestionFile[];
	/** A sentence for each of the others. */
	leftOut: string[];
}

export function leftOutFile({ fileName }: QuestionFile, why: string): string {
	return `The file ${JSON.stringify(shorten(fileName, 100))} was not sent to the model: ${why}.`;
}

function plainType(mimeType: string): string {
	const type = mimeType.split(';')[0].trim().toLowerCase();
	return OTHER_SPELLINGS.get(type) ?? type;
}

function whyNot(file: QuestionFile, size: number, sendImages: boolean): string | undefined {
	if (size === 0) return 'it is empty';
	if (isPdf(file)) return undefined;
	if (!IMAGE_TYPES.includes(file.mimeType))
		return `its type is ${shorten(file.mimeType, 100)}, and only PDF, PNG, JPEG, GIF and WebP can be sent`;
	if (!sendImages) return 'Send Images to Model is off';
	return size > LARGEST_IMAGE ? 'an image may have at most 3.75 MB' : undefined;
}

/** The files of a question's item that a model can take, in their order. */
export function chooseFiles(offered: OfferedFile[], { sendImages }: AgentSettings): ChosenFiles {
	const chosen: ChosenFiles = { files: [], leftOut: [] };
	let total = 0;
	let images = 0;
	for (const { bytes, ...named } of offered) {
		const file = { ...named, mimeType: plainType(named.mimeType) };
		const size = Math.ceil(bytes / 3) * 4;
		const isTooMuch = total + size > LARGEST_TOTAL;
		const isTooMany = !isPdf(file) && images === MOST_IMAGES;
		const why =
			whyNot(file, size, sendImages) ??
			(isTooMany ? `a question may have at most ${MOST_IMAGES} images` : undefined) ??
			(isTooMuch ? "a question's files may have at most 15 MB together" : undefined);
		if (why) {
			chosen.leftOut.push(leftOutFile(file, why));
		} else {
			chosen.files.push(file);
			total += size;
			if (!isPdf(file)) images++;
		}
	}
	return chosen;
}
