import { digest } from '../json';
import { memo } from '../memo';
import type { ModelRequest, ModelTool } from './model';

/** What a provider documents about its cache for one model. */
export interface CacheRules {
	/** A shorter prefix is not cached. */
	minimumTokens: number;
	/** The tools have an entry of their own, which requests with different system prompts share. */
	cachesToolsApart: boolean;
}

type Prefix = Pick<ModelRequest, 'system' | 'tools'>;

const CHARACTERS_PER_TOKEN = 4;

/** All questions of a setup have the same list, which may be hundreds of kilobytes. */
const measuredTools = new WeakMap<ModelTool[], { key: string; characters: number }>();

function measure(tools: ModelTool[]): { key: string; characters: number } {
	return memo(measuredTools, tools, () => {
		const json = JSON.stringify(tools);
		return { key: digest(json), characters: json.length };
	});
}

/** A key for each start of the request that can be cached and is not the question's own, shortest first. */
export function cacheablePrefixes(
	model: string,
	{ system, tools }: Prefix,
	rules: CacheRules,
): string[] {
	const { key, characters } = measure(tools);
	const minimum = rules.minimumTokens * CHARACTERS_PER_TOKEN;
	const prefixes: string[] = [];
	if (rules.cachesToolsApart && characters >= minimum) prefixes.push(digest([model, key]));
	if (characters + system.length >= minimum) prefixes.push(digest([model, key, system]));
	return prefixes;
}

/**
 * Sends requests that start alike to the same cache. It is a hash of what the request holds anyway,
 * and leaves out the system prompt where it can, since that may vary by item.
 */
export function routingKey({ system, tools }: Prefix): string {
	return tools.length > 0 ? measure(tools).key : digest(system);
}

export function anthropicCacheRules(model: string): CacheRules {
	const minimums: Array<[RegExp, number]> = [
		[/(opus|fable|mythos)-5/, 512],
		[/haiku-4|opus-4[-.][5-7]\b/, 4_096],
		[/claude-3.*haiku/, 2_048],
	];
	const minimumTokens = minimums.find(([names]) => names.test(model))?.[1] ?? 1_024;
	return { minimumTokens, cachesToolsApart: true };
}

/** The implicit cache, which came with Gemini 2.5. */
export function geminiCacheRules(model: string): CacheRules | undefined {
	if (/gemini-(1\.|2\.0)|gemma/.test(model)) return undefined;
	return { minimumTokens: model.includes('gemini-2.5') ? 2_048 : 4_096, cachesToolsApart: false };
}
