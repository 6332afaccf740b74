import fc from 'fast-check';
import { fromForm } from '../../core/review/page/submission';
import { visibleJson } from '../../core/review/visible';
import { SEEDED } from '../support/core';
import { inEveryField, outsideText } from '../support/outsideText';
import { boardWith, call, expiresAt, form, json, slotsOn, visit } from '../support/review';

test('the deadline itself is in time, and a millisecond later is not', async () => {
	const statusAt = async (now) =>
		(await visit({ now, submission: form({ submit: 'accept' }) })).status;
	expect([await statusAt(expiresAt), await statusAt(expiresAt + 1)]).toEqual([200, 410]);
});

test('a refused edit is no vote, and comes back on the page with what was typed', async () => {
	const { status, body, isVote } = await visit({
		submission: form({ submit: 'accept', args0: '{"id": oops}', reason: 'Mine' }),
	});
	expect([status, isVote]).toEqual([400, undefined]);
	expect(body).toMatch(/<details open>.*oops.*Invalid JSON.*Mine/s);
});

test('with Allow Edits off there is no editor, and an edit is refused', async () => {
	const terms = { allowEdits: false };
	const submission = json({
		decisions: [{ callId: '1', decision: 'accept', editedArgs: { id: 'b' } }],
	});
	expect((await visit({ terms })).body).not.toContain('<details class="editor"');
	expect((await visit({ terms, submission, wantsJson: true })).body.reason).toMatch(
		/may not be edited/,
	);
});

test('a form means the same calls after somebody else has decided one of them', async () => {
	const board = boardWith([call('1'), call('2'), call('3'), call('4', { tool: 'other' })]);
	delete board.entries['1'];
	const fields = { submit: 'accept', group0: 'reject', choice2: 'accept' };
	expect(await fromForm(slotsOn(board), new Map(Object.entries(fields)))).toMatchObject([
		{ callId: '2', decision: 'reject' },
		{ callId: '3', decision: 'accept' },
		{ callId: '4', decision: 'accept' },
	]);
});

test.each([
	['a million empty decisions', json({ decisions: Array(1e6).fill({}) }), 413],
	['300,000 of them', json({ decisions: Array(3e5).fill({}) }), 400],
	[
		'a deeply nested edit',
		form({ submit: 'accept', args0: `{"id":${'['.repeat(1e5)}${']'.repeat(1e5)}}` }),
		400,
	],
])('%s are refused in a few words', async (_name, submission, status) => {
	const reply = await visit({ submission, wantsJson: true });
	expect([reply.status, reply.body.reason.length < 300]).toEqual([status, true]);
});

test.each([
	[{ submit: 'accept', choice1: 'reject' }, 'accept reject accept'],
	[{ submit: 'reject', choice1: 'accept' }, 'reject reject reject'],
	[{ submit: 'choices', group0: 'accept', choice1: 'reject' }, 'accept reject reject'],
])('the form %j decides %s', async (fields, expected) => {
	const calls = [call('1'), call('2'), call('3', { tool: 'other' })];
	expect(
		(await fromForm(slotsOn(boardWith(calls)), new Map(Object.entries(fields))))
			.map(({ decision }) => decision)
			.join(' '),
	).toBe(expected);
});

describe('properties', () => {
	const withText = (value) => call('1', inEveryField(value));
	const tagsOf = (html) => html.match(/<(?!\/?(mark|details|summary)\b)\/?\w+/g).join('');

	test('outside text adds no element to the page', async () => {
		const render = async (value) => tagsOf((await visit({ calls: [withText(`x${value}`)] })).body);
		await fc.assert(
			fc.asyncProperty(outsideText, async (value) => {
				expect(await render(value)).toEqual(await render('plain'));
			}),
			SEEDED,
		);
	});

	test('arguments that go through the edit box untouched are no edit', async () => {
		await fc.assert(
			fc.asyncProperty(
				fc.dictionary(outsideText, fc.oneof(outsideText, fc.jsonValue())),
				async (args) => {
					const typed = visibleJson(args).replaceAll('\n', '\r\n');
					expect(typed).not.toMatch(/\p{Cf}/u);
					const submission = form({ submit: 'accept', args0: typed });
					const { decisions } = await visit({ calls: [call('1', { args })], submission });
					expect(decisions).toEqual([{ callId: '1', decision: 'accept' }]);
				},
			),
			SEEDED,
		);
	});

	test('any submission is refused, or decides every call and accepts only on the word "accept"', async () => {
		const decision = fc.record(
			{
				callId: fc.constantFrom('1', '2', '3', 1),
				decision: fc.constantFrom('accept', ' ACCEPT', 'reject', 'yes', true),
				editedArgs: fc.jsonValue(),
			},
			{ requiredKeys: [] },
		);
		await fc.assert(
			fc.asyncProperty(
				fc.oneof(fc.jsonValue(), fc.record({ decisions: fc.array(decision, { maxLength: 2 }) })),
				async (body) => {
					const { status, decisions } = await visit({
						calls: [call('1'), call('2')],
						submission: json(body),
					});
					expect([status, decisions?.map(({ callId }) => callId)]).toEqual(
						status === 200 ? [200, ['1', '2']] : [400, []],
					);
					for (const { callId } of decisions?.filter((each) => each.decision === 'accept') ?? [])
						expect(body.decisions.find((each) => each.callId === callId).decision).toMatch(
							/accept/i,
						);
				},
			),
			{ ...SEEDED, numRuns: 1_000 },
		);
	});
});
