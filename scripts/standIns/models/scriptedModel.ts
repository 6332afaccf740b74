import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { type Listening, sendJson, serve } from '../http';
import { anthropic } from './anthropic';
import { azure } from './azure';
import { type Body, type Conversation, Refusal, type Step } from './dialect';
import { gemini } from './gemini';
import { ollama } from './ollama';
import { openaiChat, openaiResponses } from './openai';
import type { Bill, PromptCache } from './promptCache';
import { checkSettings } from './settings';

export const MODEL_KEY = 'scripted-key-1234567890';
export const MODEL_NAME = 'scripted-model';

const DIALECTS = { openaiChat, openaiResponses, anthropic, gemini };

/** These two are reached only through n8n's Chat Model nodes. */
const NODE_DIALECTS = [azure, ollama];

export type Api = keyof typeof DIALECTS;

/** Gives the model's next step, or nothing if it has answered the request itself. */
export type Script = (
	conversation: Conversation,
	response: ServerResponse,
	body: Body,
) => Step | void | Promise<Step | void>;

export interface ScriptedModel extends Listening {
	requests: Array<
		Conversation & {
			body: Body;
			headers: IncomingHttpHeaders;
			bytes: number;
			at: number;
			bill?: Bill;
		}
	>;
	/** The agent's provider and options, and n8n's credential, for reaching it through one API. */
	through(api: Api): {
		provider: string;
		options: object;
		type: string;
		data: object;
		baseUrl: string;
	};
}

export function sendEvents(response: ServerResponse, events: Body[]): void {
	response.writeHead(200, { 'content-type': 'text/event-stream' });
	for (const event of events)
		response.write(
			`${event.type ? `event: ${event.type}\n` : ''}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`,
		);
	response.end();
}

function sendLines(response: ServerResponse, events: Body[]): void {
	response.writeHead(200, { 'content-type': 'application/x-ndjson' });
	response.end(events.map((event) => `${JSON.stringify(event)}\n`).join(''));
}

/** The agent follows a question with a note in brackets, which scripts read apart from it. */
function withNoteApart(conversation: Conversation): Conversation {
	const NOTE = /\n\n\[(Asked on .*)\]$/;
	const { question, texts } = conversation;
	return {
		...conversation,
		question: question.replace(NOTE, ''),
		texts: texts.map((each) => each.replace(NOTE, '')),
		note: texts.map((each) => NOTE.exec(each)?.[1]).findLast(Boolean),
	};
}

/**
 * A stand-in for the model APIs, which refuses what the real ones are known to refuse. With a cache,
 * it bills input as they document. Without one, every reply has the same counts.
 */
export async function startScriptedModel(
	script: Script,
	cache?: PromptCache,
): Promise<ScriptedModel> {
	const requests: ScriptedModel['requests'] = [];
	const listening = await serve(async (request, response) => {
		const { url = '', headers } = request;
		const refuse = (status: number, message: string): void =>
			sendJson(
				response,
				status,
				dialect.errorBody?.(message) ?? { error: { code: status, message } },
			);
		const dialect =
			[...NODE_DIALECTS, ...Object.values(DIALECTS)].find(({ matches }) => matches(url)) ??
			(url.includes('v1beta') ? gemini : anthropic);
		if (dialect.key(headers) !== MODEL_KEY)
			return refuse(401, `Incorrect API key provided: ${dialect.key(headers)}`);
		if (/\/models(\?|$)/.test(url)) {
			const models = [
				{ name: `models/${MODEL_NAME}`, supportedGenerationMethods: ['generateContent'] },
			];
			return sendJson(response, 200, { data: [{ id: MODEL_NAME }], has_more: false, models });
		}
		if (!dialect.matches(url)) return refuse(404, 'Not found');
		const raw = await text(request);
		const body = JSON.parse(raw);
		try {
			checkSettings(body, url);
			const conversation = withNoteApart(dialect.read(body));
			const { billing } = dialect;
			billing?.check?.(body);
			const received = billing && cache?.receive(billing.prompt(body, url));
			requests.push({
				bill: received?.bill,
				...conversation,
				body,
				headers,
				bytes: Buffer.byteLength(raw),
				at: performance.now(),
			});
			const step = await script(conversation, response, body);
			if (!step) return;
			const reply = dialect.reply(step, body);
			if (received) billing.report(reply, received.bill);
			received?.begin();
			const sendStream = dialect.streamsLines ? sendLines : sendEvents;
			if (body.stream || url.includes('stream')) sendStream(response, dialect.events(reply));
			else sendJson(response, 200, reply);
		} catch (error) {
			if (!(error instanceof Refusal)) throw error;
			refuse(400, error.message);
		}
	});
	const { url } = listening;
	const through: ScriptedModel['through'] = (api) => {
		if (api === 'anthropic')
			return {
				provider: api,
				options: {},
				type: 'anthropicApi',
				data: { apiKey: MODEL_KEY, url },
				baseUrl: url,
			};
		if (api === 'gemini')
			return {
				provider: api,
				options: {},
				type: 'googlePalmApi',
				data: { apiKey: MODEL_KEY, host: url },
				baseUrl: url,
			};
		const options = api === 'openaiResponses' ? { openAiApi: 'responses' } : {};
		return {
			provider: 'openai',
			options,
			type: 'openAiApi',
			data: { apiKey: MODEL_KEY, url: `${url}/v1` },
			baseUrl: `${url}/v1`,
		};
	};
	return { ...listening, requests, through };
}

type PlannedCall = [name: string, args?: object | string];

/** A question for `followPlan`. Each argument is one turn's calls. */
export function plan(...turns: PlannedCall[][]): string {
	return JSON.stringify(turns);
}

/** Makes the calls that the question lists, then answers with their results. */
export function followPlan({ question, turn, results }: Conversation): Step {
	const calls = (question.startsWith('[') ? (JSON.parse(question) as PlannedCall[][]) : [])[turn];
	return calls
		? { calls: calls.map(([name, args = {}]) => ({ name, args: args as Body })) }
		: { text: `Results: ${results.join(' | ')}` };
}
