import type { ChatModel } from './langChain';
import { reportedName } from '../usage';

/** By LangChain's type of model. Many providers' nodes supply OpenAI's, with their own address. */
const ADDRESSES: Record<string, (model: ChatModel) => unknown> = {
	openai: ({ clientConfig }) => clientConfig?.baseURL ?? 'https://api.openai.com',
	azure_openai: ({ lc_kwargs: given = {} }) =>
		given.azureOpenAIEndpoint || `https://${given.azureOpenAIApiInstanceName}.openai.azure.com`,
	anthropic: ({ apiUrl }) => apiUrl ?? 'https://api.anthropic.com',
	googlegenerativeai: ({ lc_kwargs: given = {} }) =>
		given.baseUrl || 'https://generativelanguage.googleapis.com',
	google: () => 'https://aiplatform.googleapis.com',
	chat_bedrock_converse: ({ region }) => `https://bedrock-runtime.${region}.amazonaws.com`,
	groq: () => 'https://api.groq.com',
	mistral_ai: () => 'https://api.mistral.ai',
	cohere: () => 'https://api.cohere.com',
};

/** Where a Chat Model node sends its requests, if that can be a provider with a list of prices. */
export function providerUrlOf(model: ChatModel): string | undefined {
	return reportedName(ADDRESSES[model._llmType()]?.(model));
}
