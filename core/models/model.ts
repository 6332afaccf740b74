import type { JsonObject } from '../json';
import type { Fetch } from '../net/guardedFetch';

export interface ModelTool {
	name: string;
	description: string;
	schema: JsonObject;
}

export interface RequestedCall {
	/** The provider's own id, which its result must quote. Gemini may give none. */
	id?: string;
	name: string;
	/** An object, or the text that the model wrote for one. */
	args: unknown;
}

export interface CallReport {
	id?: string;
	name: string;
	text: string;
	isError: boolean;
	images: Array<{ mimeType: string; data: string }>;
}

export type Message =
	| { role: 'user' | 'assistant'; text: string }
	/** A turn of this question, exactly as the provider gave it. */
	| { role: 'turn'; native: unknown }
	| { role: 'results'; reports: CallReport[] };

export interface ModelRequest {
	system: string;
	messages: Message[];
	tools: ModelTool[];
	signal: AbortSignal;
	/** Given when the text is to be streamed. */
	onText?(text: string): void;
}

export interface Usage {
	/** The cached ones included. */
	inputTokens: number;
	cachedInputTokens: number;
	outputTokens: number;
}

export interface ModelReply {
	/**
	 * `interim` is commentary before the real answer. `garbled` may go right on a second try;
	 * `refused` will not.
	 */
	ending: 'complete' | 'interim' | 'cutOff' | 'garbled' | 'refused';
	/** The provider's word for the ending. */
	reason: string;
	text: string;
	calls: RequestedCall[];
	native: unknown;
	usage: Usage;
}

export interface ModelSettings {
	model: string;
	temperature?: number;
	maxOutputTokens?: number;
}

export interface ModelConnection {
	baseUrl: string;
	/** Sends the credential's headers and no others, so the SDKs are given a dummy key. */
	fetch: Fetch;
}

export interface ModelAdapter {
	reply(settings: ModelSettings, request: ModelRequest): Promise<ModelReply>;
	listModels(): Promise<string[]>;
}

export const DUMMY_KEY = 'set-by-fetch';

/** The SDKs' own retries and timeouts are off: ours are the same for every provider. */
export const SDK_OPTIONS = {
	apiKey: DUMMY_KEY,
	maxRetries: 0,
	timeout: 24 * 60 * 60 * 1000,
	logLevel: 'off',
} as const;
