import { isObject } from '../../../core/json';
import { bearerKey, type Body, checkFile, demand, type Dialect, halves } from './dialect';

/** Ollama reads a schema into a fixed structure, and ignores the keywords that it has no place for. */
function checkParameters({ type, properties = {} }: Body): void {
	demand(typeof type === 'string', 'json: cannot unmarshal into parameters.type of type string');
	for (const property of Object.values(properties))
		demand(isObject(property), 'json: cannot unmarshal into parameters.properties');
}

/** Images come bare, so their type is told from their first bytes. */
const imageType = (data: string): string =>
	checkFile(
		data.startsWith('iVBOR') ? 'image/png' : data.startsWith('/9j/') ? 'image/jpeg' : 'unknown',
		data,
		['image/png', 'image/jpeg'],
	);

/** Ollama's own API, whose calls have no ids and whose arguments are objects. */
export const ollama: Dialect = {
	matches: (path) => path === '/api/chat',
	key: bearerKey,
	streamsLines: true,
	errorBody: (message) => ({ error: message }),
	read({ messages, tools: declared = [] }) {
		for (const { function: tool } of declared) checkParameters(tool.parameters);
		for (const { content, tool_calls: calls = [] } of messages) {
			demand(typeof content === 'string', 'json: cannot unmarshal into messages.content');
			for (const call of calls)
				demand(isObject(call.function.arguments), 'json: cannot unmarshal into arguments');
		}
		const withRole = (...roles: string[]): Body[] =>
			messages.filter(({ role }: Body) => roles.includes(role));
		const imagesIn = (some: Body[]): string[] =>
			some.flatMap(({ images = [] }) => images.map(imageType));
		const firstResult = messages.findIndex(({ role }: Body) => role === 'tool');
		const opening = firstResult < 0 ? messages : messages.slice(0, firstResult);
		return {
			system: withRole('system')[0]?.content,
			texts: withRole('user', 'assistant').flatMap(({ content }) => content || []),
			question: withRole('user').findLast(({ content }) => content).content,
			tools: declared.map(({ function: { name, description, parameters } }: Body) => ({
				name,
				description,
				schema: parameters,
			})),
			results: withRole('tool').map(({ content }) => content),
			images: imagesIn(messages.slice(opening.length)).length,
			files: imagesIn(opening),
			turn: messages.filter(({ tool_calls: calls }: Body) => calls).length,
		};
	},
	reply: ({ text = '', calls = [], cutOff }, { model }) => ({
		model,
		message: {
			role: 'assistant',
			content: text,
			tool_calls: calls.map(({ name, args }) => ({
				function: { name, arguments: typeof args === 'string' ? {} : args },
			})),
		},
		done: true,
		done_reason: cutOff ? 'length' : 'stop',
		prompt_eval_count: 100,
		eval_count: 10,
	}),
	events({ message: { role, content, tool_calls: calls }, ...end }) {
		const piece = (message: Body): Body => ({
			model: end.model,
			message: { role, content: '', ...message },
			done: false,
		});
		return [
			...halves(content).map((half) => piece({ content: half })),
			...calls.map((call: Body) => piece({ tool_calls: [call] })),
			{ ...piece({}), ...end },
		];
	},
};
