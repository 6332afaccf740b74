import { hash } from 'node:crypto';

/** A piece of a prompt, such as a tool or a content block, in the order in which the provider reads them. */
export interface Block {
	json: string;
	/** Given if an entry is written that ends here. */
	lifetimeMs?: number;
}

export interface Prompt {
	/** Requests share entries only if this is the same. */
	scope: string;
	blocks: Block[];
	minimumTokens: number;
	/** How many blocks, its own included, a breakpoint searches for an entry. */
	lookBack: number;
	/** What a written token costs beside a plain one, by the entry's lifetime. */
	writePrice(lifetimeMs: number): number;
}

export interface Bill {
	/** All input, with what was read and written. */
	tokens: number;
	read: number;
	written: number;
	/** In plain input tokens. */
	billed: number;
}

export const MINUTE = 60_000;
const READ_PRICE = 0.1;
const CHARACTERS_PER_TOKEN = 4;

interface Prefix {
	key: string;
	tokens: number;
	lifetimeMs?: number;
}

function prefixesOf({ scope, blocks }: Prompt): Prefix[] {
	let key = scope;
	let tokens = 0;
	return blocks.map(({ json, lifetimeMs }) => {
		key = hash('sha1', key + json, 'base64');
		tokens += Math.ceil(json.length / CHARACTERS_PER_TOKEN);
		return { key, tokens, lifetimeMs };
	});
}

/** A provider's prompt cache. A read renews an entry's lifetime. */
export class PromptCache {
	private readonly entries = new Map<string, { usedAt: number; lifetimeMs: number }>();

	constructor(private readonly now: () => number) {}

	/** Bills a request as it arrives. What it writes can be read only after `begin`, when its reply begins. */
	receive(prompt: Prompt): { bill: Bill; begin(): void } {
		const prefixes = prefixesOf(prompt);
		const breakpoints = prefixes.flatMap(({ key, tokens, lifetimeMs }, place) =>
			lifetimeMs && tokens >= prompt.minimumTokens ? [{ key, tokens, lifetimeMs, place }] : [],
		);
		let read = 0;
		for (const { place } of breakpoints) {
			const reached = prefixes.slice(Math.max(0, place + 1 - prompt.lookBack), place + 1);
			read = Math.max(read, reached.findLast(({ key }) => this.renew(key))?.tokens ?? 0);
		}
		const tokens = prefixes.at(-1)?.tokens ?? 0;
		const fresh = breakpoints.filter((breakpoint) => breakpoint.tokens > read);
		let cached = read;
		let billed = read * READ_PRICE;
		for (const breakpoint of fresh) {
			billed += (breakpoint.tokens - cached) * prompt.writePrice(breakpoint.lifetimeMs);
			cached = breakpoint.tokens;
		}
		return {
			bill: { tokens, read, written: cached - read, billed: billed + tokens - cached },
			begin: () => {
				for (const { key, lifetimeMs } of fresh)
					this.entries.set(key, { usedAt: this.now(), lifetimeMs });
			},
		};
	}

	private renew(key: string): boolean {
		const entry = this.entries.get(key);
		if (!entry || this.now() - entry.usedAt >= entry.lifetimeMs) return false;
		entry.usedAt = this.now();
		return true;
	}
}
