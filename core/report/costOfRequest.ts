import type { Provider } from '@pydantic/genai-prices';
import { z } from 'zod';
import { Fault } from '../fault';
import type { JsonObject } from '../json';
import type { ModelIdentity } from '../models/model';
import { type Metered, totalTokens, type Usage, usageFrom } from '../models/usage';
import { describeIssues } from '../storedShape';

const dollars = z.number().min(0);

/** By model, in dollars for a million tokens. */
const givenPrices = z.record(
	z.string(),
	z.strictObject({
		input: dollars,
		output: dollars,
		cachedInput: dollars.optional(),
		cacheWrite: dollars.optional(),
	}),
);

export type GivenPrices = z.output<typeof givenPrices>;

/** One request, priced. */
export interface Charge {
	model: string;
	usage: Usage;
	/** Null if the price is not known, or the server reported no tokens. */
	costUsd: number | null;
}

export function priceExample(model: string): string {
	return `{${JSON.stringify(model)}: {"input": 1.25, "output": 10}}`;
}

export function readPrices(written: JsonObject): GivenPrices {
	const { data, error } = givenPrices.safeParse(written);
	if (data) return data;
	throw new Fault(
		'input',
		`Model Prices cannot be used (${describeIssues(error)})`,
		`Give dollars for a million tokens, as in ${priceExample('my-model')}. "cachedInput" and "cacheWrite" may be added.`,
	);
}

function costAtGivenPrice(price: GivenPrices[string], usage: Usage): number {
	const { input, output, cachedInput = input, cacheWrite = input } = price;
	const { inputTokens, cachedInputTokens, cacheWriteTokens, outputTokens } = usage;
	const millionths =
		(inputTokens - cachedInputTokens - cacheWriteTokens) * input +
		cachedInputTokens * cachedInput +
		cacheWriteTokens * cacheWrite +
		outputTokens * output;
	return millionths / 1e6;
}

/** The library's patterns also match a longer host name, which is somebody else's. */
function isOwnHost({ api_pattern: pattern }: Provider, { href, origin }: URL): boolean {
	const [matched] = new RegExp(`^(?:${pattern})`).exec(href) ?? [];
	if (!matched) return false;
	const rest = origin.slice(matched.length);
	return rest === '' || (matched.endsWith('.') && !rest.includes('.'));
}

/** The library has its prices with it, and fetches only through `updatePrices`, which is never called. */
async function costAtListPrice(
	address: string | undefined,
	names: string[],
	{ usage, serviceTier = 'default', speed = 'standard', hourCacheWriteTokens = 0 }: Metered,
	at: number,
): Promise<number | null> {
	const url = URL.parse(address ?? '');
	if (url?.protocol !== 'https:') return null;
	const { calcPrice, findProvider } = await import('@pydantic/genai-prices');
	const provider = findProvider({ providerApiUrl: url.href });
	if (!provider || !isOwnHost(provider, url)) return null;
	const tokens = {
		input_tokens: usage.inputTokens,
		cache_read_tokens: usage.cachedInputTokens,
		cache_write_tokens: usage.cacheWriteTokens,
		cache_write_1h_tokens: Math.min(usage.cacheWriteTokens, hourCacheWriteTokens),
		output_tokens: usage.outputTokens,
		output_reasoning_tokens: usage.reasoningTokens,
	};
	const options = {
		providerId: provider.id,
		timestamp: new Date(at),
		priceContext: { service_tier: serviceTier, speed },
	};
	for (const name of names) {
		const price = calcPrice(tokens, name.replace(/^models\//, ''), options);
		if (price) return price.total_price;
	}
	return null;
}

async function costOf(
	{ name: asked, address }: ModelIdentity,
	metered: Metered,
	prices: GivenPrices,
	at: number,
): Promise<number | null> {
	const { model: answered = asked } = metered;
	const given = [answered, asked].find((name) => Object.hasOwn(prices, name));
	if (given !== undefined) return costAtGivenPrice(prices[given], metered.usage);
	// A snapshot that is newer than the list costs what its model does. A router's other choice does not.
	const names = answered.includes(asked) ? [answered, asked] : [answered];
	return costAtListPrice(address, names, metered, at);
}

export async function chargeFor(
	identity: ModelIdentity,
	metered: Metered,
	prices: GivenPrices,
	at: number,
): Promise<Charge> {
	const { usage, model = identity.name } = metered;
	const costUsd = totalTokens(usage) > 0 ? await costOf(identity, metered, prices, at) : null;
	return { model, usage, costUsd };
}

export async function hasPrice(
	identity: ModelIdentity,
	prices: GivenPrices,
	at: number,
): Promise<boolean> {
	return (await costOf(identity, { usage: usageFrom({}) }, prices, at)) !== null;
}
