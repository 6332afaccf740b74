import type { IBinaryKeyData } from 'n8n-workflow';
import { PICTURE_EXTENSIONS } from '../../core/answer/pictures';
import type { Answer } from '../../core/answer/answer';

export interface MailParts {
	fields: { html: string; inlineImages: string[] };
	binary: IBinaryKeyData;
}

/**
 * The Answer's HTML, and its images under second names. Send Email takes an attachment's content id from
 * the name of its binary field, so these contain `answerId` and clash with no other Answer's in the mail.
 */
export async function mailParts(
	answer: Answer,
	answerId: string,
	files: IBinaryKeyData = {},
): Promise<MailParts> {
	const { answerHtml } = await import('../../core/answer/mail/answerHtml');
	const binary: IBinaryKeyData = {};
	const images = Object.entries(files).flatMap(([name, file]) => {
		const extension = PICTURE_EXTENSIONS.get(file.mimeType);
		if (!extension) return [];
		const contentId = `${name}_${answerId}`;
		// The mail gets the image's type from this name alone.
		binary[contentId] = { ...file, fileName: `${contentId}.${extension}` };
		const description = name.startsWith('chart') ? 'Chart of the answer' : 'Image from a tool';
		return { contentId, description };
	});
	const inlineImages = Object.keys(binary);
	return { fields: { html: answerHtml(answer, images), inlineImages }, binary };
}
