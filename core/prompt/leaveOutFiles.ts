import { isSettled, type SettledCall } from '../calls/call';
import { isPdf } from '../models/model';
import { latestCalls, type QuestionFile, replaceResult, settledCalls, warn } from '../run/state';
import type { Asked } from '../run/work';
import { leftOutFile } from './attachments';
import { shownResult } from './shownResult';

function leaveOutImagesOf(asked: Asked, calls: SettledCall[], refusal: string): boolean {
	const { question } = asked;
	const pictured = calls.filter((call) => shownResult(asked, call).images.length > 0);
	for (const call of pictured) {
		const note = "[You cannot see this result's images: the model's API refused them.]";
		replaceResult(question, call, `${call.result}\n${note}`);
		warn(question, `An image from ${call.tool} was not sent to the model: ${refusal}.`);
	}
	return pictured.length > 0;
}

/** The images that this model has not taken before. */
export function leaveOutLatestImages(asked: Asked, refusal: string): boolean {
	const latest = latestCalls(asked.question).filter(isSettled);
	return leaveOutImagesOf(asked, latest, refusal);
}

/** A refusal does not say which file it means, but may say which kind. */
function filesMeant(files: readonly QuestionFile[], refusal: string): readonly QuestionFile[] {
	const meansImages = /image/i.test(refusal) && !/pdf|document|\Wfile['"`]/i.test(refusal);
	const meant = files.filter((file) => isPdf(file) !== meansImages);
	return meant.length > 0 ? meant : files;
}

export function leaveOutQuestionFiles({ question }: Asked, refusal: string): boolean {
	const { conversation } = question;
	const refused = filesMeant(conversation.files, refusal);
	conversation.files = conversation.files.filter((file) => !refused.includes(file));
	for (const file of refused) {
		conversation.notes = [...conversation.notes, leftOutFile(file, 'its API refused it')];
		warn(question, leftOutFile(file, refusal));
	}
	return refused.length > 0;
}

/** Takes out what a model is most likely to have refused, and tells it and the user. */
export function leaveOutFiles(asked: Asked, refusal: string): boolean {
	return (
		leaveOutLatestImages(asked, refusal) ||
		leaveOutImagesOf(asked, settledCalls(asked.question), refusal) ||
		leaveOutQuestionFiles(asked, refusal)
	);
}
