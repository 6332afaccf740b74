import type { SettledCall } from '../calls/call';
import type { Image } from '../models/model';
import { replaceResult, settledCalls } from '../run/state';
import type { Work } from '../run/work';
import { readBase64 } from '../storage/fileStore';
import { warnOfUnreadable } from '../storage/readResults';
import { shownResult } from './shownResult';

export type ImagesByCall = Map<SettledCall, Image[]>;

/** Reads the images that the model is shown. It is told of those that the storage does not give back. */
export async function readImages(work: Work): Promise<ImagesByCall> {
	const { host, question } = work;
	const read: ImagesByCall = new Map();
	for (const call of settledCalls(question)) {
		const images: Image[] = [];
		try {
			for (const { mimeType, data } of shownResult(work, call).images)
				images.push({ mimeType, data: await readBase64(host.files, data) });
			read.set(call, images);
		} catch (error) {
			const note = "[You cannot see this result's images: they could not be read back.]";
			replaceResult(question, call, `${call.result}\n${note}`);
			question.conversation.turnsWithChangedPast = question.turns.length;
			warnOfUnreadable(question, `An image from ${call.tool}`, error);
		}
	}
	return read;
}
