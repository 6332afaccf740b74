import fc from 'fast-check';
import { WrittenReplyReader } from '../../core/models/written/reader';
import { SEEDED } from '../support/core';

const properties = { code: { type: 'string' }, count: { type: 'integer' } };
const TOOLS = [{ name: 'find', description: '', schema: { type: 'object', properties } }];
const CALL = '{"name": "find", "arguments": {"code": "7"}}';
const FOUND = { name: 'find', args: '{"code":"7"}' };

async function read(
	pieces,
	{ reader = new WrittenReplyReader(), tools = TOOLS, messages = [] } = {},
) {
	const adapter = {
		async reply(_settings, { onText }) {
			for (const piece of pieces) onText(piece);
			return { ending: 'complete', text: pieces.join(''), calls: [], native: 'own' };
		},
	};
	const written = [];
	const onText = (text) => written.push(text);
	const reply = await reader.reply(adapter, { model: 'm' }, { tools, messages, onText });
	return { ...reply, written, shown: written.join('') };
}

const REASONED = [
	['<think>\nHm.\n</think>\n\nIt is 4.', 'It is 4.'],
	['\n<thinking>Hm.</thinking> <thought>So.</thought>It is 4.', 'It is 4.'],
	['[THINK]Hm.[/THINK]It is 4.', 'It is 4.'],
	[`<think>${'Hm. '.repeat(50)}<tool_call>${CALL}</tool_call></think>No.`, 'No.'],
	['<think></think>Use `</think>` to end it.', 'Use `</think>` to end it.'],
	['<think>\nHm, and never an answer', ''],
];
const PLAIN = [
	'Models put reasoning between <think> and </think> tags.',
	'<think> and </think> enclose the reasoning.',
	'<think> is a tag.',
	'The tag </think> ends it, as "</think>" does.',
	'Like this:\n```\nHm.\n</think>\nAnswer\n```',
	'It ends with:\n</think>',
	`\`\`\`xml\n<tool_call>${CALL}</tool_call>\n\`\`\``,
	`A call looks like <tool_call>${CALL}</tool_call> in that format.`,
	'<tool_call> is a tag.',
	`Send this:\n${CALL}`,
	'{"name": "Ada", "arguments": {}}',
	'{"name": "find"}',
	'{"name": "find", "description": "Finds.", "parameters": {}}',
	'{"name": "find", "input": "cats"}',
	`{"status": "failed", "function": ${CALL}}`,
	`The ticket reads:\n> <tool_call>${CALL}</tool_call>`,
	'The format is:\n<tool_call>{"name": "…", "arguments": …}</tool_call>',
	'{"template": "{{ thoughts }}</think>{{ answer }}"}',
	'<claim>\n<reasoning lang="en">It is late.</reasoning>\n</claim>',
	'[]',
	'  1 < 2 <',
].map((text) => [text, text]);
const CALLED = [
	[`<tool_call>\n${CALL}\n</tool_call>`, ''],
	[`<think>Hm.</think>\nI will look.\n<tool_call>${CALL}`, 'I will look.'],
	[CALL, ''],
	[`\`\`\`json\n${CALL}\n\`\`\``, ''],
	[`[TOOL_CALLS] [${CALL}]`, ''],
	[`<tool_call>\n\`\`\`json\n${CALL}\n\`\`\`\n</tool_call>`, ''],
	[`<tool_use>${CALL}</tool_use>`, ''],
	[`[TOOL_REQUEST]\n${CALL}\n[END_TOOL_REQUEST]`, ''],
	['[TOOL_CALLS]find[ARGS]{"code": "7"}', ''],
	['<|python_tag|>{"type": "function", "name": "find", "parameters": {"code": "7"}}', ''],
	['<function=find>{"code": "7"}</function>', ''],
	[
		'<tool_call>\n<function=find>\n<parameter=code>\n7\n</parameter>\n</function>\n</tool_call>',
		'',
	],
];

test.each([...REASONED, ...PLAIN])('%j is the answer %j', async (written, text) => {
	const reply = await read([written]);
	expect(reply).toMatchObject({ ending: 'complete', text, shown: text, calls: [], native: 'own' });
});

test.each(CALLED)('%j is a call', async (written, text) => {
	expect(await read([written])).toMatchObject({ text, shown: text, calls: [FOUND], native: null });
});

test('several written calls are all taken, with the types of their schema', async () => {
	const second = '<function=find><parameter=count>3</parameter></function>';
	const { calls } = await read([
		`<tool_call>${CALL}</tool_call>\n<tool_call>${second}</tool_call>`,
	]);
	expect(calls).toEqual([FOUND, { name: 'find', args: '{"count":3}' }]);
});

test.each([`${CALL}\n${CALL}`, `${CALL}; ${CALL}`, `<|python_tag|>${CALL}; ${CALL}`])(
	'%j is two calls',
	async (written) => {
		expect((await read([written])).calls).toEqual([FOUND, FOUND]);
	},
);

test('a number in a written call keeps its spelling', async () => {
	const { calls } = await read(['{"name": "find", "arguments": {"code": 2.0}}']);
	expect(calls).toEqual([{ name: 'find', args: '{"code":2.0}' }]);
});

test.each([
	CALL,
	`\`\`\`json\n${JSON.stringify(JSON.parse(CALL), null, 2)}\n\`\`\``,
	`The ticket reads:\n<tool_call>\n${CALL}\n</tool_call>`,
	'The log ends in\nstep 3</think>exit 0',
])('%j is an answer when it quotes a result', async (text) => {
	const body = `Hello.\n<tool_call>\n${CALL}\n</tool_call>\nstep 3</think>exit 0`;
	const messages = [{ role: 'results', reports: [{ text: JSON.stringify({ body }) }] }];
	expect(await read([text], { messages })).toMatchObject({ text, shown: text, calls: [] });
});

test.each([
	'<tool_call>{"name": "find", "argu',
	'<function_calls>\n<invoke name="find">',
	'<minimax:tool_call>\n<invoke name="find">',
	'<|channel|>commentary to=functions.find <|message|>{}',
	'[TOOL_CALLS] find{"code',
])('%j is no answer', async (written) => {
	expect(await read([written])).toMatchObject({ ending: 'garbled', shown: '', calls: [] });
});

test('a broken call after other words is no answer', async () => {
	const reply = await read(['I will look.\n<tool_call>\n{"name": "find", "argu}\n</tool_call>']);
	expect(reply).toMatchObject({ ending: 'garbled', calls: [] });
});

test('without tools, nothing is a call', async () => {
	expect(await read([CALL], { tools: [] })).toMatchObject({ text: CALL, calls: [] });
});

test.each(['Hm.\n</think>\n\nIt is 4.', 'Hm.</think>It is 4.', 'Hm. </think> It is 4.'])(
	'%j lacks its opening tag, which the next stream expects',
	async (written) => {
		const reader = new WrittenReplyReader();
		const first = await read([...written], { reader });
		expect(first).toMatchObject({ text: 'It is 4.', shown: expect.stringMatching(/\nIt is 4.$/) });
		expect((await read([...written], { reader })).written).toEqual([...'It is 4.']);
		expect((await read(['No ', 'thought.'], { reader })).shown).toBe('No thought.');
	},
);

test('an answer is passed on as it comes', async () => {
	const { written } = await read(['<th', 'ink>Hm</th', 'ink>\n', 'It ', 'is 4.']);
	expect(written).toEqual(['It ', 'is 4.']);
});

test('any chunking streams the same text as the whole', async () => {
	const cases = fc.constantFrom(...REASONED, ...PLAIN, ...CALLED);
	await fc.assert(
		fc.asyncProperty(cases, fc.array(fc.nat(), { size: 'medium' }), async ([all, text], cuts) => {
			const ends = [0, ...cuts.map((cut) => cut % all.length), all.length].sort((a, b) => a - b);
			const { shown } = await read(ends.slice(1).map((end, at) => all.slice(ends[at], end)));
			expect(shown.trim()).toBe(text.trim());
		}),
		{ ...SEEDED, numRuns: 1_000 },
	);
});

test('whatever a model writes, the stream ends with the answer', async () => {
	const words = ['<think>', '</think>', '<tool_call>', CALL, '`', '```', '\n', ' ', 'a', '.', '<'];
	await fc.assert(
		fc.asyncProperty(fc.array(fc.constantFrom(...words)), async (pieces) => {
			const { shown, text } = await read(pieces);
			expect(shown.trim().endsWith(text.trim())).toBe(true);
		}),
		{ ...SEEDED, numRuns: 1_000 },
	);
});
