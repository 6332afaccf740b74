import { locate } from '../../scripts/n8n/workflow';
import { MODEL_KEY, MODEL_NAME } from '../../scripts/standIns/models/scriptedModel';
import { agentFlow, n8n } from './n8n';
import { scriptedModel } from './servers';

const openai = (responsesApiEnabled) => (url) => ({
	node: 'ai.lmChatOpenAi@1.3',
	parameters: { model: locate(MODEL_NAME), responsesApiEnabled },
	type: 'openAiApi',
	data: { url: `${url}/v1` },
});

/** n8n's Chat Model nodes, each with its credential for a stand-in's address. */
export const CHAT_MODELS = {
	openaiChat: openai(false),
	openaiResponses: openai(true),
	anthropic: (url) => ({
		node: 'ai.lmChatAnthropic@1.6',
		parameters: { model: locate(MODEL_NAME) },
		type: 'anthropicApi',
		data: { url },
	}),
	gemini: (host) => ({
		node: 'ai.lmChatGoogleGemini@1.2',
		parameters: { modelName: `models/${MODEL_NAME}` },
		type: 'googlePalmApi',
		data: { host },
	}),
	azure: (endpoint) => ({
		node: 'ai.lmChatAzureOpenAi',
		parameters: { model: MODEL_NAME },
		type: 'azureOpenAiApi',
		data: { endpoint, resourceName: 'scripted', apiVersion: '2025-03-01-preview' },
	}),
	ollama: (baseUrl) => ({
		node: 'ai.lmChatOllama',
		parameters: { model: MODEL_NAME },
		type: 'ollamaApi',
		data: { baseUrl },
	}),
};

/** Puts a Chat Model node on one of the agent's model inputs. */
export async function addChatModel(
	canvas,
	kind,
	{ url },
	{ input = 0, credential, parameters } = {},
) {
	const { node, type, data, ...own } = CHAT_MODELS[kind](url);
	const name = `Model ${input + 1}`;
	canvas
		.add(name, node, {
			parameters: { ...own.parameters, ...parameters },
			credentials: await n8n.credential(type, { apiKey: MODEL_KEY, ...data, ...credential }),
		})
		.connect(name, 'Agent', 0, 'ai_languageModel', input);
}

export const ON_CHAT_MODEL = { credentials: {}, parameters: { provider: 'chatModel' } };

/** An agent flow whose provider is a Chat Model node. */
export async function chatModelFlow(kind, { script, cache, node, extend, ...setup } = {}) {
	const model = await scriptedModel(script, cache);
	const flow = await agentFlow({
		...setup,
		agent: ON_CHAT_MODEL,
		async extend(canvas) {
			await addChatModel(canvas, kind, model, node);
			await extend?.(canvas);
		},
	});
	return { ...flow, model };
}
