import type { Dialect } from './dialect';
import { openaiChat } from './openai';

/** Chat Completions under a deployment's path. A stream opens with the content filter's verdict. */
export const azure: Dialect = {
	...openaiChat,
	matches: (path) => /^\/openai\/deployments\/[^/]+\/chat\/completions\?api-version=./.test(path),
	key: (headers) => String(headers['api-key']),
	events: (reply) => [
		{
			id: '',
			object: '',
			created: 0,
			model: '',
			choices: [],
			prompt_filter_results: [{ prompt_index: 0, content_filter_results: {} }],
		},
		...openaiChat.events(reply),
	],
};
