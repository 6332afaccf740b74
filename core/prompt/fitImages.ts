import { isSettled, type SettledCall } from '../calls/call';
import { isPdf } from '../models/model';
import { latestCalls, settledCalls, warn } from '../run/state';
import type { Asked } from '../run/work';
import { LARGEST_TOTAL, MOST_IMAGES } from './attachments';
import { type ShownResult, shownResult } from './shownResult';

type Files = ShownResult['images'];

interface Room {
	images: number;
	/** In base64. */
	characters: number;
}

function roomAfter(room: Room, files: Files): Room {
	return {
		images: room.images - files.filter((file) => !isPdf(file)).length,
		characters: files.reduce((left, { data }) => left - data.length, room.characters),
	};
}

const isOverdrawn = ({ images, characters }: Room): boolean => images < 0 || characters < 0;

function imagesOf(asked: Asked, calls: SettledCall[]): Files {
	return calls.flatMap((call) => shownResult(asked, call).images);
}

/** Keeps the calls' images, in the given order, up to the first that does not fit. Says whether any went. */
function keepWithin(asked: Asked, calls: SettledCall[], room: Room): boolean {
	const { conversation } = asked.question;
	let left = room;
	let hasLeftOut = false;
	for (const call of calls) {
		const { images } = shownResult(asked, call);
		let kept = 0;
		for (const image of images) {
			left = roomAfter(left, [image]);
			if (!isOverdrawn(left)) kept++;
		}
		if (kept === images.length) continue;
		conversation.keptImages = { ...conversation.keptImages, [call.id]: kept };
		hasLeftOut = true;
	}
	return hasLeftOut;
}

/**
 * Bounds the images of a request. The question's files come first, then the newest results. Leaving
 * an older image out costs the prompt cache and the signatures, so half of the room is cleared at once.
 */
export function fitImages(asked: Asked, questionFiles: Files): void {
	const { question } = asked;
	const room = roomAfter({ images: MOST_IMAGES, characters: LARGEST_TOTAL }, questionFiles);
	const calls = settledCalls(question);
	if (!isOverdrawn(roomAfter(room, imagesOf(asked, calls)))) return;

	const latest = latestCalls(question).filter(isSettled);
	const older = calls.slice(0, calls.length - latest.length).toReversed();
	if (keepWithin(asked, latest, room))
		warn(question, 'Some images from tools were not sent to the model: a request had no room.');
	const half = { images: room.images / 2, characters: room.characters / 2 };
	if (keepWithin(asked, older, roomAfter(half, imagesOf(asked, latest)))) {
		question.conversation.turnsWithChangedPast = question.turns.length;
		warn(question, 'Older images from tools were taken from the model, to make room for new ones.');
	}
}
