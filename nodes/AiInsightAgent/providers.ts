import type { ModelApiName } from '../../core/models/apis';
import { isOpenaiHost } from '../../core/models/openai/hosts';

export interface Provider {
	name: string;
	/** One of the credential types that n8n already has. */
	credential: string;
	urlField: string;
	defaultUrl: string;
	api(baseUrl: URL, openAiApi: string): ModelApiName;
}

export const PROVIDERS: Record<string, Provider> = {
	openai: {
		name: 'OpenAI',
		credential: 'openAiApi',
		urlField: 'url',
		defaultUrl: 'https://api.openai.com/v1',
		// Compatible servers mostly have Chat Completions alone.
		api: (url, choice) =>
			choice === 'responses' || (choice === 'auto' && isOpenaiHost(url))
				? 'openaiResponses'
				: 'openaiChat',
	},
	anthropic: {
		name: 'Anthropic',
		credential: 'anthropicApi',
		urlField: 'url',
		defaultUrl: 'https://api.anthropic.com',
		api: () => 'anthropic',
	},
	gemini: {
		name: 'Google Gemini',
		credential: 'googlePalmApi',
		urlField: 'host',
		defaultUrl: 'https://generativelanguage.googleapis.com',
		api: () => 'gemini',
	},
};
