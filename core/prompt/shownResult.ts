import { ranOf, type SettledCall } from '../calls/call';
import type { Asked } from '../run/work';
import type { Content } from '../storage/fileStore';
import { IMAGE_TYPES, LARGEST_IMAGE } from './attachments';

export interface ShownResult {
	text: string;
	images: Array<{ mimeType: string; data: Content }>;
}

/** What the model is now shown of a call's result. */
export function shownResult({ question, toolbox }: Asked, call: SettledCall): ShownResult {
	const { replacedResults, keptImages } = question.conversation;
	const replaced = replacedResults[call.id];
	if (replaced !== undefined) return { text: replaced, images: [] };
	const files = toolbox.setup.agent.sendImages ? (ranOf(call)?.files ?? []) : [];
	const images = files.filter(
		({ mimeType, data }) => IMAGE_TYPES.includes(mimeType) && data.length <= LARGEST_IMAGE,
	);
	const kept = keptImages[call.id];
	if (kept === undefined) return { text: call.result, images };
	const which =
		kept === 0
			? "This result's images are left out"
			: `You see only the first ${kept} of this result's ${images.length} images`;
	const note = `[${which}, since a request has no room for more. The user gets them all.]`;
	return { text: `${call.result}\n${note}`, images: images.slice(0, kept) };
}
