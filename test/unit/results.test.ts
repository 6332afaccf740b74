import fc from 'fast-check';
import { filesOf } from '../../core/answer/answer';
import { readText } from '../../core/storage/fileStore';
import { pageOf } from '../../core/tools/resultPages';
import { promptArguments } from '../../core/mcp/contents';
import { readToolResult, resultAsText, roundingNotice } from '../../core/mcp/result';
import { renderTemplate } from '../../core/template';
import { caseOf, loopWith, memorySource, modelAt, SEEDED } from '../support/core';
import { scriptedModel } from '../support/servers';

test('result-structured-and-empty', () => {
	const results = caseOf('result-structured-and-empty').input.results.map(readToolResult);
	expect(results.map(resultAsText)).toEqual([
		'{"stock":41}',
		'Done\n{"ticket":"T-88"}',
		expect.stringContaining('returned nothing'),
	]);
	expect(results[0].structuredContent).toEqual({ stock: 41 });
});

test('a long id keeps its digits, or the result says that it may not have', () => {
	const text = '{"id":1234567890123456789,"count":3}';
	const structuredContent = JSON.parse(text);
	const copied = readToolResult({ content: [{ type: 'text', text }], structuredContent });
	expect(copied.structuredContent).toEqual({ id: '1234567890123456789', count: 3 });
	expect([resultAsText(copied), roundingNotice(copied)]).toEqual([text, undefined]);
	expect(roundingNotice(readToolResult({ structuredContent }))).toMatch(/may be rounded/);
});

test("a prompt's arguments are strings, and a null one is left out", () => {
	expect(promptArguments({ city: 'Oslo', days: 3, state: null })).toEqual({
		city: 'Oslo',
		days: '3',
	});
});

test('result-image-repeated', () => {
	const { result: raw } = caseOf('result-image-repeated').input;
	const result = readToolResult({
		...raw,
		content: [...raw.content, { type: 'text', text: JSON.stringify(raw.structuredContent) }],
	});
	expect(resultAsText(result)).toMatch(/^(?!.*iVBOR)Chart ready.*Sales.*chart\.png/s);
	expect(result.files).toEqual([
		{ mimeType: 'image/png', fileName: 'chart.png', data: raw.content[1].data },
	]);
});

test('audio is a file, and an embedded text and a link are text', () => {
	const content = [
		{ type: 'audio', mimeType: 'audio/wav', data: 'UklGRg==' },
		{ type: 'resource', resource: { uri: 'a:b', text: 'Notes' } },
		{ type: 'resource_link', name: 'Log', uri: 'a:c' },
	];
	expect(readToolResult({ content })).toMatchObject({
		text: 'Notes\nLog: a:c',
		files: [{ mimeType: 'audio/wav' }],
	});
});

describe('result-oversized', () => {
	const { result, maxCharsForModel } = caseOf('result-oversized').input;
	const whole = result.content[0].text;

	async function answerWith(largeResults) {
		const server = await scriptedModel(({ turn, results }) => {
			const next = /read_result with (\{.*\})/.exec(results.at(-1))?.[1];
			if (turn === 0 || next)
				return { calls: [next ? { name: 'read_result', args: next } : { name: 'big', args: {} }] };
			return { text: results.map((page) => page.replace(/\n\[[^\]]*\]$/, '')).join('') };
		});
		const agent = { resultCharacters: maxCharsForModel, largeResults };
		const loop = await loopWith({
			api: 'openaiChat',
			model: modelAt('openaiChat', server.url),
			sources: [memorySource('S', [{ name: 'big', result }])],
			settings: { approval: 'never' },
			agent,
		});
		await loop.pass();
		return { ...loop.answers()[0], files: filesOf(loop.run.questions[0]), store: loop.files };
	}

	test('is cut with a note, and both the model and the workflow can get the rest', async () => {
		const { output, toolCalls, files, store } = await answerWith('page');
		expect(toolCalls).toMatchObject([
			{ result: expect.stringMatching(/^[^]{499,500}\n\[Cut: page 1 of 6, \d+ more characters/) },
		]);
		expect([output, await readText(store, files[0].data)]).toEqual([whole, whole]);
	});

	test('or is withheld, and the call still succeeded', async () => {
		expect((await answerWith('fail')).toolCalls).toMatchObject([
			{ outcome: 'success', result: expect.stringContaining('over the limit of 500') },
		]);
	});

	test('pages of any text join up again, and split no character', async () => {
		await fc.assert(
			fc.property(
				fc.string({ unit: 'grapheme', minLength: 1, maxLength: 60 }),
				fc.integer({ min: 2, max: 20 }),
				(text, size) => {
					const toolbox = { setup: { agent: { resultCharacters: size } }, builtIns: () => [] };
					const question = { conversation: { pageCharacters: null } };
					const pages = Array.from({ length: Math.ceil(text.length / size) }, (_, n) =>
						pageOf({ toolbox, question }, 'id', text, n + 1).replace(/\n\[[^\]]*\]$/, ''),
					);
					return pages.join('') === text && pages.every((page) => page.isWellFormed());
				},
			),
			SEEDED,
		);
	});
});

test('a template cannot read files, and its data is never a template', async () => {
	await expect(renderTemplate('T', '{% include "package.json" %}', {})).rejects.toThrow(/ENOENT/);
	expect(await renderTemplate('T', '{{ text }}', { text: '{{ secret }}', secret: 'x' })).toBe(
		'{{ secret }}',
	);
});
