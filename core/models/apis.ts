import type { ModelAdapter, ModelConnection } from './model';

export interface ModelApi {
	label: string;
	/** The most tools that one request may hold. */
	toolLimit: number;
	keyHeaders(key: string): Record<string, string>;
	load(): Promise<{ createAdapter(connection: ModelConnection): ModelAdapter }>;
}

const bearer = (key: string): Record<string, string> => ({ authorization: `Bearer ${key}` });

export const MODEL_APIS = {
	openaiResponses: {
		label: 'OpenAI',
		toolLimit: Infinity,
		keyHeaders: bearer,
		load: () => import('./openai/responsesAdapter'),
	},
	openaiChat: {
		label: 'OpenAI',
		toolLimit: 128,
		keyHeaders: bearer,
		load: () => import('./openai/chatAdapter'),
	},
	anthropic: {
		label: 'Anthropic',
		toolLimit: Infinity,
		// The SDK sends the first; n8n's credential, and so the gateways set up for it, the second.
		keyHeaders: (key) => ({ ...bearer(key), 'x-api-key': key }),
		load: () => import('./anthropic/adapter'),
	},
	gemini: {
		label: 'Gemini',
		toolLimit: 512,
		keyHeaders: (key) => ({ 'x-goog-api-key': key }),
		load: () => import('./gemini/adapter'),
	},
} satisfies Record<string, ModelApi>;

export type ModelApiName = keyof typeof MODEL_APIS;

/** `chatModel` stands for any of n8n's Chat Model nodes, whose API we do not know. */
export type StoredApiName = ModelApiName | 'chatModel';
