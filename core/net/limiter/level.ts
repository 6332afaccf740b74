import { z } from 'zod';

export const storedLevel = z.object({
	/** Its whole part is how many requests may be under way. */
	value: z.number(),
	/** Where it was last set back to, or zero. */
	base: z.number(),
	/** How many setbacks in a row have come near the base. */
	setbacks: z.number(),
	/** It grows again after so many replies, and so much time at work. */
	heldReplies: z.number(),
	heldMs: z.number(),
});

/** How many requests a model or a server is given at once. A run stores it. */
export type Level = z.output<typeof storedLevel>;

/** For each reply, until the first setback. */
const FIRST_GAIN = 2;
const LONGEST_HOLD_ROUNDS = 64;

export function newLevel(value: number): Level {
	return { value, base: 0, setbacks: 0, heldReplies: 0, heldMs: 0 };
}

export function isHeld({ heldReplies, heldMs }: Level): boolean {
	return heldReplies > 0 || heldMs > 0;
}

/**
 * Counts a good reply. What the level has gained over its base doubles with each round of replies, so
 * it is careful near a limit that it has met, and soon quick again if that limit is gone.
 */
export function raise(level: Level, replyMs: number, most: number): void {
	const { value, base } = level;
	if (isHeld(level)) {
		level.heldReplies = Math.max(0, level.heldReplies - 1);
		level.heldMs = Math.max(0, level.heldMs - replyMs / value);
		return;
	}
	const gain = base === 0 ? FIRST_GAIN : (value - base + 1) / value;
	level.value = Math.max(value, Math.min(most, value + gain));
	if (level.value > 2 * base + 1) level.setbacks = 0;
}

/** Sets the level, and keeps it there for a while: twice as long each time that it has grown in vain. */
export function setBack(level: Level, value: number, hold: { rounds: number; ms?: number }): void {
	const hadGrown = level.base > 0 && level.value >= level.base + 1;
	if (hadGrown) level.setbacks++;
	const factor = Math.min(2 ** level.setbacks, LONGEST_HOLD_ROUNDS / hold.rounds);
	level.value = level.base = Math.max(1, Math.floor(value));
	level.heldReplies = Math.max(level.heldReplies, factor * hold.rounds * level.value);
	level.heldMs = Math.max(level.heldMs, factor * (hold.ms ?? 0));
}
