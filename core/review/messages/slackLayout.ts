import type { JsonObject } from '../../json';

/** Slack documents no limit for a whole message, and is reported to refuse from about 11,000 characters. */
const MESSAGE_LENGTH = 8_000;

export type SlackMessage = {
	/** Shown in notifications, where Slack parses it, so it holds no outside text. */
	text: string;
	blocks: JsonObject[];
};

/** How much a message shows. */
export interface Layout {
	calls: number;
	argsLength: number;
	tallies: number;
}

/** Slack takes 50 blocks, and a call has up to four. */
export const FULLEST: Layout = { calls: 10, argsLength: 3_000, tallies: 5 };

const SHRINKING: Layout[] = [
	FULLEST,
	{ ...FULLEST, argsLength: 1_200 },
	...[10, 8, 6, 4, 3, 2, 1].map((calls) => ({ ...FULLEST, calls, argsLength: 400 })),
	{ calls: 1, argsLength: 400, tallies: 1 },
];

/** It has next to no outside text, so it always fits. */
const BAREST: Layout = { calls: 0, argsLength: 0, tallies: 0 };

export function fitsSlack(message: SlackMessage): boolean {
	return JSON.stringify(message).length <= MESSAGE_LENGTH;
}

export function fullestThatFits(draw: (layout: Layout) => SlackMessage): SlackMessage {
	for (const layout of SHRINKING) {
		const message = draw(layout);
		if (fitsSlack(message)) return message;
	}
	return draw(BAREST);
}
