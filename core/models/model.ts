import type { JsonObject } from '../json';
import type { Fetch } from '../net/guardedFetch';
import type { CacheRules } from './promptCache';
import type { Metered } from './usage';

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

/** `data` is in base64. */
export interface Image {
	mimeType: string;
	data: string;
}

/** An image or a PDF that came with the question. */
export interface Attachment extends Image {
	fileName: string;
}

export const PDF_TYPE = 'application/pdf';

export function isPdf({ mimeType }: Pick<Image, 'mimeType'>): boolean {
	return mimeType === PDF_TYPE;
}

export function dataUrl({ mimeType, data }: Image): string {
	return `data:${mimeType};base64,${data}`;
}

export interface ResultForModel {
	id?: string;
	name: string;
	text: string;
	isError: boolean;
	images: Image[];
}

export interface RetoldCall {
	/** Nine letters and digits, which every API takes. */
	id: string;
	name: string;
	args: JsonObject;
}

/** A turn whose own form cannot be sent, such as another model's. It has text, calls or both. */
export interface RetoldTurn {
	role: 'retoldTurn';
	text: string;
	calls: RetoldCall[];
}

/** What Google says to send with a call that Gemini did not make. */
export const NO_SIGNATURE = 'skip_thought_signature_validator';

export type Message =
	| { role: 'user'; text: string; files?: Attachment[] }
	| { role: 'assistant'; text: string }
	/**
	 * A turn of this question, exactly as the provider gave it. If an earlier message has changed
	 * since, a signature that covers that message is void.
	 */
	| { role: 'turn'; native: unknown; hasPastChanged: boolean }
	| RetoldTurn
	| { role: 'results'; reports: ResultForModel[] };

export interface ModelRequest {
	system: string;
	messages: Message[];
	tools: ModelTool[];
	/** For the API's own structured output, where that works beside the tools. */
	outputFormat?: JsonObject;
	/** Asked about a reply that is nothing but JSON in the form of a call. */
	couldBeAnswer?(call: RequestedCall): boolean;
	signal: AbortSignal;
	/** Given when the text is to be streamed. */
	onText?(text: string): void;
	/** Told of tokens as soon as they are reported, since they count even if the reply then fails. */
	onMetered?(soFar: Metered): void;
	/** Given when other requests may be waiting to read what this one writes to the cache. */
	onBegun?(): void;
}

export interface ModelReply extends Metered {
	/**
	 * `interim` is commentary before the real answer. `garbled` may go right on a second try;
	 * `refused` will not.
	 */
	ending: 'complete' | 'interim' | 'cutOff' | 'contextFull' | 'garbled' | 'refused';
	/** The provider's word for the ending. */
	reason: string;
	text: string;
	calls: RequestedCall[];
	/** Null if the turn is to be retold from its text and calls. */
	native: unknown;
}

export const REASONING_EFFORTS = ['low', 'medium', 'high'] as const;
export type ReasoningEffort = (typeof REASONING_EFFORTS)[number];

/** For models that take a number of tokens in place of an effort. */
export const THINKING_TOKENS: Record<ReasoningEffort, number> = {
	low: 1_024,
	medium: 8_192,
	high: 24_576,
};

export interface ModelSettings {
	model: string;
	temperature?: number;
	maxOutputTokens?: number;
	reasoningEffort?: ReasoningEffort;
	extraBody?: JsonObject;
}

export interface ModelConnection {
	baseUrl: string;
	/** Sends the credential's headers and no others, so the SDKs are given a dummy key. */
	fetch: Fetch;
}

export interface ModelAdapter {
	reply(settings: ModelSettings, request: ModelRequest): Promise<ModelReply>;
	listModels(): Promise<string[]>;
	/** Nothing, if the model is not known to cache prompts. */
	cacheRules(settings: ModelSettings): CacheRules | undefined;
}

/** What a price is looked up by. */
export interface ModelIdentity {
	name: string;
	address?: string;
}

/** A way to reach a model: an account with an API, or one of n8n's Chat Model nodes. */
export interface ModelSource {
	label: string;
	/** Masked in every error. */
	secrets: string[];
	identify(settings: ModelSettings): ModelIdentity;
	load(): Promise<ModelAdapter>;
}

/** A gateway that refuses a header's token quotes the token alone. */
export function withoutScheme(header: string): string {
	return header.replace(/^(Bearer|Basic|Token) +/i, '');
}

export const DUMMY_KEY = 'set-by-fetch';

/** The SDKs' own retries and timeouts are off: ours are the same for every provider. */
export const SDK_OPTIONS = {
	apiKey: DUMMY_KEY,
	maxRetries: 0,
	timeout: 24 * 60 * 60 * 1000,
	logLevel: 'off',
} as const;
