import OpenAI from 'openai';
import { Fault } from '../../fault';
import type { JsonObject } from '../../json';
import { requiresEveryProperty } from '../../schema/outputFormat';
import { type ModelConnection, SDK_OPTIONS } from '../model';

export function openaiClient({ baseUrl, fetch }: ModelConnection): OpenAI {
	return new OpenAI({ ...SDK_OPTIONS, baseURL: baseUrl, fetch });
}

export async function listOpenaiModels(client: OpenAI): Promise<string[]> {
	const { data } = await client.models.list();
	const isForText = (id: string): boolean =>
		!/embedding|whisper|tts|dall-e|moderation|transcribe|gpt-image|realtime|sora/.test(id);
	return data.map(({ id }) => id).filter(isForText);
}

export function earlyEndFault(): Fault {
	return new Fault('dropped', "The model's stream ended before its reply did", 'Try again.');
}

export function answerFormat(schema: JsonObject): {
	name: string;
	schema: JsonObject;
	strict: boolean;
} {
	return { name: 'answer', schema, strict: requiresEveryProperty(schema) };
}
