import type { ChatModel } from './langChain';

interface Request {
	contents: Array<{ parts: object[] }>;
}

type Send = (request: Request, options: unknown) => unknown;

type Client = Record<'generateContent' | 'generateContentStream', Send>;

const holdsResults = ({ parts }: Request['contents'][number]): boolean =>
	parts.some((part) => 'functionResponse' in part);

function withResultsJoined(request: Request): Request {
	const contents: Request['contents'] = [];
	for (const content of request.contents) {
		const last = contents.at(-1);
		if (last && holdsResults(last) && holdsResults(content)) last.parts.push(...content.parts);
		else contents.push({ ...content, parts: [...content.parts] });
	}
	return { ...request, contents };
}

/** Gemini wants a turn's results in one message, and its LangChain model sends one for each. */
export function joinGeminiResults(model: ChatModel): void {
	if (model._llmType() !== 'googlegenerativeai') return;
	const { client } = model as ChatModel & { client: Client };
	for (const method of ['generateContent', 'generateContentStream'] as const) {
		const send = client[method].bind(client);
		client[method] = (request, options) => send(withResultsJoined(request), options);
	}
}
