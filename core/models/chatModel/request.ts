import { Fault } from '../../fault';
import { anthropicTools } from '../anthropic/request';
import type { ChatModel, NodeReply } from './langChain';
import {
	type Attachment,
	type ResultForModel,
	dataUrl,
	type Image,
	isPdf,
	type Message,
	type ModelRequest,
	type ModelTool,
	NO_SIGNATURE,
	type RetoldTurn,
} from '../model';

/** The parts of a request that LangChain does not translate rightly for every provider. */
export interface Forms {
	system(text: string): string | object[];
	tools(tools: ModelTool[]): object[];
	image(image: Image): object;
	pdf(file: Attachment): object;
	retoldExtras(turn: RetoldTurn): object;
}

const COMMON: Forms = {
	system: (text) => text,
	tools: (tools) =>
		tools.map(({ name, description, schema }) => ({
			type: 'function',
			function: { name, description, parameters: schema },
		})),
	image: (image) => ({ type: 'image_url', image_url: { url: dataUrl(image) } }),
	pdf: ({ mimeType, data, fileName }) => ({
		type: 'file',
		source_type: 'base64',
		mime_type: mimeType,
		data,
		metadata: { filename: fileName },
	}),
	retoldExtras: () => ({}),
};

/** The common forms are refused for a model that LangChain does not know by name. */
const media = ({ mimeType, data }: Image): object => ({ type: 'media', mimeType, data });

const GEMINI: Forms = {
	...COMMON,
	// The common form would go out as `parameters`, which takes only a small part of JSON Schema.
	tools: (tools) => [
		{
			functionDeclarations: tools.map(({ name, description, schema }) => ({
				name,
				description,
				parametersJsonSchema: schema,
			})),
		},
	],
	image: media,
	pdf: media,
	retoldExtras: ({ calls }) => ({
		__gemini_function_call_thought_signatures__: Object.fromEntries(
			calls.map(({ id }) => [id, NO_SIGNATURE]),
		),
	}),
};

const RESPONSES: Forms = {
	...COMMON,
	// The common form would go out in the shape of Chat Completions.
	pdf: (file) => ({ type: 'input_file', filename: file.fileName, file_data: dataUrl(file) }),
};

const ANTHROPIC: Forms = {
	...COMMON,
	// The common form would lose a breakpoint.
	tools: anthropicTools,
	// The common form would go out twice.
	pdf: ({ mimeType, data }) => ({
		type: 'document',
		source: { type: 'base64', media_type: mimeType, data },
	}),
};

const OLLAMA: Forms = {
	...COMMON,
	pdf() {
		throw new Fault('fileRefused', 'Ollama takes no PDF', 'Choose a model that reads PDFs.');
	},
};

export function formsFor(model: ChatModel): Forms {
	if (model._llmType().startsWith('google')) return GEMINI;
	if (model._llmType() === 'anthropic') return ANTHROPIC;
	if (model._llmType() === 'ollama') return OLLAMA;
	return model._useResponsesApi?.({}) ? RESPONSES : COMMON;
}

/** Few providers take an image inside a result, so images follow in a message of their own. */
function resultMessages(forms: Forms, reports: ResultForModel[]): object[] {
	const images = reports.flatMap(({ name, images }) =>
		images.flatMap((image) => [
			{ type: 'text', text: `An image returned by ${name}:` },
			forms.image(image),
		]),
	);
	const results = reports.map(({ id, name, text, isError }) => ({
		role: 'tool',
		tool_call_id: id,
		name,
		content: text,
		status: isError ? 'error' : 'success',
	}));
	return images.length > 0 ? [...results, { role: 'user', content: images }] : results;
}

function ownTurn(native: unknown, hasPastChanged: boolean): object {
	// LangChain adds to the objects that it is given, and this one is part of the stored run.
	const turn = structuredClone(native) as Pick<NodeReply, 'content'>;
	if (hasPastChanged && Array.isArray(turn.content))
		turn.content = turn.content.filter(({ type }) => !/thinking|reasoning/.test(String(type)));
	return { ...turn, role: 'assistant' };
}

function retold(forms: Forms, turn: RetoldTurn): object {
	return {
		role: 'assistant',
		content: turn.text.trim() ? turn.text : '',
		tool_calls: turn.calls.map((call) => ({ ...call, type: 'tool_call' })),
		additional_kwargs: forms.retoldExtras(turn),
	};
}

function toMessages(forms: Forms, message: Message): object[] {
	if (message.role === 'turn') return [ownTurn(message.native, message.hasPastChanged)];
	if (message.role === 'retoldTurn') return [retold(forms, message)];
	if (message.role === 'results') return resultMessages(forms, message.reports);
	if (message.role === 'assistant' || !message.files?.length)
		return [{ role: message.role, content: message.text }];
	const files = message.files.map((file) => (isPdf(file) ? forms.pdf(file) : forms.image(file)));
	return [{ role: 'user', content: [...files, { type: 'text', text: message.text }] }];
}

export function chatModelMessages(forms: Forms, { system, messages }: ModelRequest): object[] {
	return [
		{ role: 'system', content: forms.system(system) },
		...messages.flatMap((message) => toMessages(forms, message)),
	];
}
