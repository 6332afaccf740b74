import type Anthropic from '@anthropic-ai/sdk';
import { textWithBreakpoint, withLastMarked } from '../anthropic/breakpoints';
import { providerUrlOf } from './address';
import type { ChatModel } from './langChain';
import type { Forms } from './request';
import { openaiCacheRules } from '../openai/cache';
import { anthropicCacheRules, type CacheRules, geminiCacheRules } from '../promptCache';

/** Set only if the Prompt Caching option of n8n's Anthropic node is on. */
function markOf(model: ChatModel): Anthropic.CacheControlEphemeral | undefined {
	return model._llmType() === 'anthropic' ? model.invocationKwargs?.cache_control : undefined;
}

export function nodeCacheRules(model: ChatModel): CacheRules | undefined {
	const name = model.model ?? '';
	if (markOf(model)) return anthropicCacheRules(name);
	if (model._llmType().startsWith('google')) return geminiCacheRules(name);
	const address = providerUrlOf(model);
	return address && URL.canParse(address) ? openaiCacheRules(address) : undefined;
}

/** The node marks only the request's end, which no other question shares. */
export function withCacheMarks(forms: Forms, model: ChatModel): Forms {
	const mark = markOf(model);
	if (!mark) return forms;
	return {
		...forms,
		system: (text) => textWithBreakpoint(text, mark),
		tools: (tools) => withLastMarked(forms.tools(tools), mark),
	};
}
