import type { CallReport, Message } from '../models/model';
import type { Work } from '../run/work';
import { isSettled, ranOf, type SettledCall } from '../calls/call';

const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];

/** Anthropic's limit for one image, the lowest of the three. */
const LARGEST_IMAGE = 5 * 1024 * 1024;

function report({ toolbox }: Work, call: SettledCall): CallReport {
	const ran = ranOf(call);
	const files = toolbox.setup.agent.sendImages ? (ran?.files ?? []) : [];
	return {
		...call.request,
		text: call.result,
		isError: ran?.outcome !== 'success',
		images: files
			.filter(
				({ mimeType, data }) => IMAGE_TYPES.includes(mimeType) && data.length <= LARGEST_IMAGE,
			)
			.map(({ mimeType, data }) => ({ mimeType, data })),
	};
}

/** The conversation so far. It only ever grows at the end, which signatures and prompt caches rely on. */
export function transcript(work: Work): Message[] {
	const { history, text, turns } = work.question;
	const messages: Message[] = [...history, { role: 'user', text }];
	for (const { native, calls, feedback } of turns) {
		messages.push({ role: 'turn', native: native?.message, hasPastChanged: false });
		if (calls.length > 0)
			messages.push({
				role: 'results',
				reports: calls.filter(isSettled).map((call) => report(work, call)),
			});
		if (feedback) messages.push({ role: 'user', text: feedback });
	}
	return messages;
}
