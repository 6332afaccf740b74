import { createHmac } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { sendJson, until } from '../../scripts/standIns/http';
import { httpServer } from './servers';

export const SLACK_TOKEN = 'xoxb-1234-test-token';
export const SIGNING_SECRET = 'test-signing-secret';

/** Slack documents no such limit, and is reported to refuse from about here. */
const LONGEST_BLOCKS = 11_000;

const CONVERSATIONS = {
	'#approvals': 'C0APPROVE1',
	C0APPROVE1: 'C0APPROVE1',
	U0LEAD0001: 'D0LEAD0001',
	U0OPS00001: 'D0OPS00001',
	'#busy': 'C0BUSY0001',
};
const MEMBERS = { 'ops@example.com': 'U0OPS00001', 'lead@example.com': 'U0LEAD0001' };
const within = (object, most) => object.text.length >= 1 && object.text.length <= most;

/** The limits that Block Kit's reference gives for the blocks that we send. */
const BLOCK_RULES = {
	header: (block) => block.text.type === 'plain_text' && within(block.text, 150),
	section: (block) => within(block.text, 3000),
	context: ({ elements }) =>
		elements.length <= 10 && elements.every((element) => within(element, 3000)),
	actions: ({ elements }) =>
		elements.length <= 25 &&
		elements.every(
			(button) =>
				within(button.text, 75) &&
				(button.url ? button.url.length <= 3000 : button.value.length <= 2000),
		),
	rich_text: ({ elements }) =>
		elements.every((part) =>
			part.elements.every((piece) => piece.user_id ?? piece.text.length > 0),
		),
	divider: () => true,
};

/** The error that Slack would answer with, if any. */
export function errorIn(blocks) {
	if (blocks.length > 50 || !blocks.every((block) => BLOCK_RULES[block.type]?.(block)))
		return 'invalid_blocks';
	return JSON.stringify(blocks).length > LONGEST_BLOCKS ? 'msg_blocks_too_long' : undefined;
}

export const buttonsOf = ({ blocks }) =>
	blocks.find(({ type }) => type === 'actions')?.elements ?? [];

const textLinkOf = ({ blocks }) =>
	blocks
		.filter(({ type }) => type === 'rich_text')
		.flatMap(({ elements }) => elements.flatMap((part) => part.elements))
		.find(({ type }) => type === 'link');

/** A message as a member reads it, with `@` before each mention. */
export function wordsOf(part) {
	if (Array.isArray(part)) return part.map(wordsOf).join('');
	if (typeof part !== 'object') return part ?? '';
	if (part.blocks) return part.blocks.map(wordsOf).join('\n');
	return part.user_id ? `@${part.user_id}` : wordsOf(part.elements ?? part.text);
}

export function signatureOf(secret, timestamp, body) {
	return `v0=${createHmac('sha256', secret).update(`v0:${timestamp}:${body}`).digest('hex')}`;
}

/** Serves both slack.com and hooks.slack.com. */
export async function startSlack() {
	const posts = [];
	const updates = [];
	/** What members were told in private, by the path of their click's response URL. */
	const replies = new Map();
	let clicks = 0;
	let wasLimited = false;
	const postAt = (id, ts) => posts.find((post) => post.id === id && post.ts === ts);
	const server = await httpServer(async (request, response) => {
		const refuse = (error) => sendJson(response, 200, { ok: false, error });
		const raw = await text(request);
		if (request.url.startsWith('/actions/')) {
			replies.set(request.url, JSON.parse(raw));
			return response.end('ok');
		}
		if (request.headers.authorization !== `Bearer ${SLACK_TOKEN}`) return refuse('invalid_auth');
		if (request.url === '/api/users.lookupByEmail') {
			const id = MEMBERS[new URLSearchParams(raw).get('email')];
			return id ? sendJson(response, 200, { ok: true, user: { id } }) : refuse('users_not_found');
		}
		const body = JSON.parse(raw);
		if (errorIn(body.blocks)) return refuse(errorIn(body.blocks));
		if (request.url === '/api/chat.update') {
			if (!postAt(body.channel, body.ts)) return refuse('message_not_found');
			updates.push(body);
			// Slow, so that a click which waited for it would show.
			return setTimeout(() => sendJson(response, 200, { ok: true }), 5_000).unref();
		}
		const id = CONVERSATIONS[body.channel];
		if (!id) return refuse('channel_not_found');
		// Slack asks for the parent's ts, never a reply's.
		const parent = postAt(id, body.thread_ts);
		if (body.thread_ts && (!parent || parent.thread_ts)) return refuse('invalid_thread_ts');
		if (body.channel === '#busy' && !wasLimited) {
			wasLimited = true;
			return sendJson(response, 429, { ok: false, error: 'ratelimited' }, { 'retry-after': '1' });
		}
		const ts = `1700000000.${posts.length}`;
		const linkButton = buttonsOf(body).find(({ url }) => url);
		posts.push({
			...body,
			id,
			ts,
			link: (linkButton ?? textLinkOf(body))?.url,
			// Slack sends a click on any button to the app, and shows a warning if the app takes none.
			needsRequestUrl: buttonsOf(body).length > 0,
		});
		sendJson(response, 200, { ok: true, channel: id, ts });
	});

	const postsOf = (executionId) =>
		posts.filter(({ blocks }) =>
			new RegExp(`(/webhook-waiting/|execution=)${executionId}\\b`).test(JSON.stringify(blocks)),
		);
	const postsFor = (executionId, count = 1) =>
		until('the Slack messages', () => postsOf(executionId).length >= count && postsOf(executionId));
	const updatesOf = ({ ts }) => updates.filter((update) => update.ts === ts);
	const updated = (post, pattern) =>
		until(`an update like ${pattern}`, () =>
			updatesOf(post).find((update) => pattern.test(wordsOf(update))),
		);

	/** A member's click, as Slack sends it to the app's request URL. Each `send` sends the same bytes. */
	function clickOn(
		requestUrl,
		post,
		label,
		member,
		{ secret = SIGNING_SECRET, ageSeconds = 0 } = {},
	) {
		const path = `/actions/T0TEAM0001/${clicks++}`;
		const payload = {
			type: 'block_actions',
			user: { id: member },
			channel: { id: post.id },
			response_url: `https://hooks.slack.com${path}`,
			actions: buttonsOf(post).filter((button) => button.text.text.startsWith(label)),
		};
		const body = new URLSearchParams({ payload: JSON.stringify(payload) }).toString();
		const timestamp = String(Math.floor(Date.now() / 1000) - ageSeconds);
		const headers = {
			'content-type': 'application/x-www-form-urlencoded',
			'x-slack-request-timestamp': timestamp,
			'x-slack-signature': signatureOf(secret, timestamp, body),
		};
		return {
			send: () => fetch(requestUrl, { method: 'POST', headers, body }),
			reply: () => until('a reply to the click', () => replies.get(path)),
			wasAnswered: () => replies.has(path),
		};
	}

	return { port: server.port, updates, postsOf, postsFor, updatesOf, updated, clickOn };
}
