import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { chatCard } from '../../core/review/messages/chatCard';
import { latestInOrder } from '../../core/review/messages/latestInOrder';
import { approvalMail } from '../../core/review/messages/mail';
import { readAddresses } from '../../core/review/messages/mailer';
import { threadingAfter } from '../../core/review/messages/mailHeaders';
import { BUTTON_IDS, readClick } from '../../core/review/messages/slackClick';
import {
	hasRoomForButtons,
	slackInvitation,
	slackInvitationWithButtons,
	slackOutcome,
} from '../../core/review/messages/slackMessage';
import { checkSlackSignature } from '../../core/review/messages/slackSignature';
import { visibleJson } from '../../core/review/visible';
import { postRequest } from '../../nodes/WaitForApproval/channels/slackPosts';
import { SEEDED } from '../support/core';
import { inEveryField, outsideText } from '../support/outsideText';
import { buttonsOf, errorIn, signatureOf, wordsOf } from '../support/slack';

const LINK = 'https://n8n/webhook/approvals?execution=1&ticket=t';
const LINKS = { page: 'https://n8n/p', accept: 'https://n8n/a', reject: 'https://n8n/r' };

const call = (callId, rest = {}) => ({
	callId,
	question: 'Q',
	rationale: '',
	context: '',
	server: 'S',
	tool: 'close',
	description: 'D',
	annotations: { destructiveHint: false },
	args: { id: 'a' },
	expiresAt: '',
	approvalsRequired: 1,
	acceptedBy: [],
	...rest,
});
const asking = (rest) => call('q', { kind: 'input', message: 'Which table?', ...rest });
const times = (length, rest) => Array.from({ length }, (_, n) => call(String(n), rest));
const reportOn = ({ server, tool }, approver = 'ops', outcome = 'success') => ({
	server,
	tool,
	state: 'ended',
	status: 'accepted',
	outcome,
	approver,
});
const invitation = (calls, earlier = []) => ({
	occasion: 'request',
	subjects: calls.map(({ context }) => context).filter(Boolean),
	calls,
	earlier,
	remainingMs: 60_000,
	expiresAt: 60_000,
	timeZone: 'UTC',
});
const decided = (calls, by) => ({
	state: 'closed',
	request: { calls, ending: { kind: 'decided', by, accepted: calls.length, rejected: 0 } },
	reports: calls.map((each) => reportOn(each, by)),
});

const withText = (value) => call('1', inEveryField(value));
const askingText = (value) => asking({ ...inEveryField(value), message: value, url: value });
/** A large round after an earlier one, with the text in every place that outside text can reach. */
const roundWithText = (value) =>
	invitation(
		[...Array(3).fill(withText(value)), askingText(value)],
		[reportOn(withText(value), value)],
	);

describe.each([
	['the mail', (round) => approvalMail(round, LINK).text],
	["the mail's HTML", (round) => approvalMail(round, LINK).html],
	['Slack', (round) => wordsOf(slackInvitation(round, LINK))],
	['the chat', (round) => chatCard(round, LINKS).text],
])('in %s', (_name, draw) => {
	test('a large round opens with its counts and its destructive calls', () => {
		const drops = times(3, {
			tool: 'drop',
			annotations: { destructiveHint: true },
			args: { table: 'orders' },
		});
		expect(draw(invitation([...times(57), ...drops]))).toMatch(
			/Destructive: 3 calls. May change data: 57 calls.*3 × .*drop.*57 × .*close.*orders/s,
		);
	});

	test('a question says that a server asks, in whose words, and only the host of its address', () => {
		const said = draw(invitation([asking({ url: 'https://pay.example/once?code=1' })]));
		expect(said).toMatch(
			/server asks.*already begun.*own words, not verified: Which table\?.*pay\.example/s,
		);
		expect(said).not.toMatch(/once|nothing runs|Approve|Run this/);
	});

	test("a small round keeps its calls' order", () => {
		const drop = call('2', { tool: 'drop', annotations: { destructiveHint: true } });
		expect(draw(invitation([call('1'), drop]))).toMatch(/^(?!.*drop.*close).*close.*drop/s);
	});
});

test.each([
	[[asking()], 'Decline'],
	[[call('1'), asking()], 'Reject and decline all'],
])('no button answers a question', (calls, refusal) => {
	const inSlack = buttonsOf(slackInvitationWithButtons(invitation(calls), LINK));
	expect(inSlack.map(({ text, url }) => [text.text, url])).toEqual([
		['Answer on the review page', LINK],
		[refusal, undefined],
	]);
	expect(chatCard(invitation(calls), LINKS).buttons).toMatchObject([
		{ text: refusal, link: LINKS.reject },
	]);
});

test("Slack tells of an answer and a task's progress, and makes no mention of the server's words", () => {
	const progress = { progress: 29, total: 100, message: 'Ask U012345678' };
	const reports = [{ server: 'S', tool: 'close', state: 'working', progress }];
	const message = slackOutcome({ ...decided([asking()], 'ops'), reports });
	expect(wordsOf(message)).toMatch(/Answered.*own words: Ask U012345678.*29% done/s);
	expect(JSON.stringify(message)).not.toContain('user_id');
});

test('a question is not sent to a Slack channel whose link could not answer it', async () => {
	const message = {
		...invitation([asking()]),
		approver: { name: '#ops', isGroup: true },
		portal: { hasSlackButtons: true },
		identityNeededBy: 'Exclude Approvers',
		thread: [],
		link: () => LINK,
	};
	await expect(postRequest(async () => ({}), '#ops', message)).rejects.toThrow(
		/cannot be answered with a button.*Exclude Approvers/,
	);
});

describe('a mail', () => {
	test('counts destructive calls in its subject', () => {
		const calls = [...times(9), call('9', { annotations: { destructiveHint: true } })];
		expect(approvalMail(invitation(calls), LINK).subject).toBe(
			'Approve 10 tool calls (1 destructive)?',
		);
	});

	test('tells of an earlier failure, however many calls succeeded before it', () => {
		const earlier = times(30).map(({ callId }) => reportOn({ server: 'S', tool: callId }));
		const { text } = approvalMail(
			invitation([call('1')], [...earlier, reportOn(call('x'), 'ops', 'failed')]),
			LINK,
		);
		expect(text).toMatch(/earlier calls:\n- close on S: .*failed.*And 21 other calls/s);
	});

	test('in a long thread refers to the first mail and the latest', () => {
		const receipts = Array.from({ length: 100 }, (_, n) => ({ messageId: `<${n}@a>` }));
		const { messageId, inReplyTo, references } = threadingAfter(receipts, 'n8n@bücher.example');
		expect(messageId).toMatch(/^<\w+@xn--bcher-kva\.example>$/);
		expect([inReplyTo, references[0], references.at(-1), references.length]).toEqual([
			'<99@a>',
			'<0@a>',
			'<99@a>',
			11,
		]);
	});

	test('gets no element from outside text, and its subject no line', () => {
		const tagsWith = (value) =>
			approvalMail(roundWithText(`x${value}`), LINK)
				.html.match(/<\/?\w+/g)
				.join('');
		fc.assert(
			fc.property(outsideText, (value) => {
				expect(tagsWith(value)).toBe(tagsWith('plain'));
				expect(approvalMail(invitation([withText(value)]), '').subject).not.toMatch(/[\r\n\u202e]/);
			}),
			SEEDED,
		);
	});

	test('addresses are found however they are separated', async () => {
		const address = fc.stringMatching(/^[a-z]{1,8}(\+[a-z])?@[a-z]{1,8}\.com$/);
		await fc.assert(
			fc.property(
				fc.uniqueArray(address, { minLength: 1, maxLength: 4 }),
				fc.constantFrom(',', ' ; ', '\r\n', ', \n', ' '),
				(addresses, separator) => {
					expect(
						readAddresses(` ${addresses.join(separator)}${separator}`, 'To')
							.map((each) => each.address)
							.toSorted(),
					).toEqual(addresses.toSorted());
				},
			),
			SEEDED,
		);
	});
});

describe('the chat', () => {
	test('a card that cannot show everything has no Accept button', () => {
		const buttons = (calls) =>
			chatCard(invitation(calls), LINKS).buttons.map((button) => button.text);
		expect(buttons([call('1'), call('2')])).toEqual(['Accept all', 'Reject all']);
		expect(buttons([call('1', { args: { id: 'x'.repeat(5_000) } })])).toEqual(['Reject']);
	});

	test('outside text stays inside code in the chat', async () => {
		const outsideCode = (value) =>
			chatCard(roundWithText(`x${value}`), LINKS).text.replace(
				/(?<!`)(`+)(?!`)[^]*?(?<!`)\1(?!`)/g,
				'CODE',
			);
		await fc.assert(
			fc.property(outsideText, (value) => outsideCode(value) === outsideCode('plain')),
			SEEDED,
		);
	});
});

describe('a Slack message', () => {
	test('has buttons only if it has room for its calls', () => {
		const hasRoom = (count, length) =>
			hasRoomForButtons(invitation(times(count, { args: { text: 'x'.repeat(length) } })), LINK);
		expect([hasRoom(10, 50), hasRoom(2, 2_500)]).toEqual([true, true]);
		expect([hasRoom(11, 1), hasRoom(8, 1_300), hasRoom(1, 3_000)]).toEqual([false, false, false]);
	});

	test("has the link's query as the value of its buttons", () => {
		const buttons = buttonsOf(slackInvitationWithButtons(invitation(times(2)), LINK));
		expect(buttons).toMatchObject([
			{ text: { text: 'Accept all' }, value: 'execution=1&ticket=t' },
			{ text: { text: 'Reject all' }, value: 'execution=1&ticket=t' },
			{ url: LINK },
		]);
	});

	test.each([
		{ state: 'ended', status: 'rejected', outcome: null, approver: 'bob' },
		{ state: 'ended', status: 'expired', outcome: null, approver: null },
		{ state: 'waiting', acceptedBy: ['alice'], approvalsRequired: 2 },
	])('does not say Accepted of a call that one vote did not pass: %j', (report) => {
		const message = slackOutcome({ ...decided(times(1), 'alice'), reports: [report] });
		expect(message.text).toBe('Vote recorded');
	});

	test('mentions nobody whom a call names', () => {
		const named = withText('U0LEAD0001 <@U0LEAD0001>');
		const message = slackInvitation(invitation(Array(4).fill(named), [reportOn(named)]), LINK);
		expect(JSON.stringify(message)).not.toMatch(/user_id|mrkdwn/);
	});

	test("keeps to 8,000 characters and Slack's limits, whatever it is about", () => {
		const longText = fc
			.tuple(
				fc.oneof(outsideText, fc.constantFrom('"', '\\', 'U0LEAD0001 ')),
				fc.constantFrom(0, 1, 1, 10, 300),
			)
			.map(([text, count]) => text.repeat(count));
		const anyCall = fc
			.record({
				question: longText,
				rationale: longText,
				context: longText,
				server: longText,
				tool: longText,
				description: longText,
				args: fc.record({ text: longText }),
			})
			.map((fields) => call('1', fields));
		const anyCalls = fc.oneof(
			...[2, 14].map((maxLength) => fc.array(anyCall, { minLength: 1, maxLength, size: 'max' })),
		);
		fc.assert(
			fc.property(anyCalls, longText, (calls, approver) => {
				const round = invitation(
					calls,
					calls.map((each) => reportOn(each, approver)),
				);
				const messages = [slackInvitation(round, LINK), slackOutcome(decided(calls, approver))];
				if (hasRoomForButtons(round, LINK)) {
					const withButtons = slackInvitationWithButtons(round, LINK);
					for (const { args } of calls) expect(wordsOf(withButtons)).toContain(visibleJson(args));
					messages.push(withButtons);
				}
				for (const message of messages) {
					expect(JSON.stringify(message).length).toBeLessThanOrEqual(8_000);
					expect(errorIn(message.blocks)).toBeUndefined();
				}
			}),
			SEEDED,
		);
	});

	test('is updated in order, without the updates that a newer one has overtaken', async () => {
		const inOrder = latestInOrder();
		const { promise, resolve } = Promise.withResolvers();
		const started = [];
		for (const name of ['a1', 'a2', 'b1', 'a3'])
			inOrder(name[0], async () => {
				started.push(name);
				await promise;
			});
		expect(started).toEqual(['a1', 'b1']);
		resolve();
		await setImmediate();
		inOrder('a', async () => started.push('a4'));
		expect(started).toEqual(['a1', 'b1', 'a3', 'a4']);
	});
});

describe('a request from Slack', () => {
	const signed = (secret, timestamp, body) => ({
		timestamp: String(timestamp),
		signature: signatureOf(secret, timestamp, body),
		body: Buffer.from(body),
	});

	test.each([
		[300, 'good'],
		[301, 'old'],
		[-301, 'old'],
	])('that is %i s old is %s', (age, expected) => {
		expect(checkSlackSignature('s', signed('s', 1_000, 'b'), (1_000 + age) * 1000)).toBe(expected);
	});

	test('is not good with a blank secret, or a time that is none', () => {
		expect(checkSlackSignature('', signed('', 0, 'b'), 0)).toBe('noSecret');
		expect(checkSlackSignature('s', signed('s', 'soon', 'b'), 0)).toBe('old');
	});

	test('is good as it was signed, and wrong after any change', () => {
		const text = fc.string({ unit: 'grapheme', minLength: 1 });
		fc.assert(
			fc.property(
				fc.stringMatching(/^\w{1,32}$/),
				fc.nat(),
				text,
				text,
				fc.nat(66),
				(secret, seconds, body, extra, place) => {
					const request = signed(secret, seconds, body);
					const check = (change) =>
						checkSlackSignature(secret, { ...request, ...change }, seconds * 1000);
					const { signature } = request;
					expect(check({})).toBe('good');
					for (const change of [
						{ body: Buffer.from(body + extra) },
						{ timestamp: String(seconds + 1) },
						{ signature: signature.slice(0, place) },
						{ signature: `${signature.slice(0, place)}é${signature.slice(place + 1)}` },
						{ signature: signatureOf(`${secret}x`, seconds, body) },
					])
						expect(check(change)).toBe('wrong');
				},
			),
			SEEDED,
		);
	});

	const bodyWith = (fields) =>
		new URLSearchParams({
			payload: JSON.stringify({
				type: 'block_actions',
				user: { id: 'U1' },
				actions: [{ action_id: BUTTON_IDS.reject, value: 'a=b' }],
				...fields,
			}),
		}).toString();

	test.each([
		['https://hooks.slack.com/actions/1', true],
		['http://hooks.slack.com/actions/1', false],
		['https://hooks.slack.com.example.com/', false],
		['https://hooks.slack.com@example.com/', false],
		['', false],
	])('may be answered at "%s": %s', (url, isAnswered) => {
		const { decision, replyUrl } = readClick(bodyWith({ response_url: url }));
		expect([decision, Boolean(replyUrl)]).toEqual(['reject', isAnswered]);
	});

	test('is no click unless it is on Accept or Reject', () => {
		const bodies = [
			'',
			'payload={',
			bodyWith({ type: 'view_submission' }),
			bodyWith({ actions: [{ action_id: 'other', value: 'a=b' }] }),
		];
		expect(bodies.filter((body) => readClick(body))).toEqual([]);
	});
});
