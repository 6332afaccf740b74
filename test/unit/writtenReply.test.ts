import fc from 'fast-check';
import { WrittenReplyReader } from '../../core/models/writtenReply';
import { SEEDED } from '../support/core';

const properties = { code: { type: 'string' }, count: { type: 'integer' } };
const TOOLS = [{ name: 'find', description: '', schema: { type: 'object', properties } }];
const CALL = '{"name": "find", "arguments": {"code": "7"}}';
const FOUND = { name: 'find', args: { code: '7' } };

async function read(pieces, { reader = new WrittenReplyReader(), tools = TOOLS } = {}) {
	const adapter = {
		async reply(_settings, { onText }) {
			for (const piece of pieces) onText(piece);
			return { ending: 'complete', text: pieces.join(''), calls: [], native: 'own' };
		},
	};
	const written = [];
	const onText = (text) => written.push(text);
	const reply = await reader.reply(adapter, { model: 'm' }, { tools, onText });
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
	'[]',
	'  1 < 2 <',
].map((text) => [text, text]);
const CALLED = [
	[`<tool_call>\n${CALL}\n</tool_call>`, ''],
	[`<think>Hm.</think>\nI will look.\n<tool_call>${CALL}`, 'I will look.'],
	[CALL, ''],
	[`\`\`\`json\n${CALL}\n\`\`\``, ''],
	[`[TOOL_CALLS] [${CALL}]`, ''],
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
	expect(calls).toEqual([FOUND, { name: 'find', args: { count: 3 } }]);
});

test.each(['<tool_call>{"name": "find", "argu', '<function_calls>\n<invoke name="find">'])(
	'%j is no answer',
	async (written) => {
		expect(await read([written])).toMatchObject({ ending: 'garbled', shown: '', calls: [] });
	},
);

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
