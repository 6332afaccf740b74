import { text } from 'node:stream/consumers';
import { sendJson, until } from '../../scripts/standIns/http';
import { httpServer } from './servers';

export const SLACK_TOKEN = 'xoxb-1234-test-token';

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
		elements.every((button) => within(button.text, 75) && button.url.length <= 3000),
	rich_text: ({ elements }) =>
		elements.every((part) => part.elements.every((piece) => piece.text.length > 0)),
	divider: () => true,
};

export async function startSlack() {
	const posts = [];
	const updates = [];
	let wasLimited = false;
	const server = await httpServer(async (request, response) => {
		const refuse = (error) => sendJson(response, 200, { ok: false, error });
		const raw = await text(request);
		if (request.headers.authorization !== `Bearer ${SLACK_TOKEN}`) return refuse('invalid_auth');
		if (request.url === '/api/users.lookupByEmail') {
			const id = MEMBERS[new URLSearchParams(raw).get('email')];
			return id ? sendJson(response, 200, { ok: true, user: { id } }) : refuse('users_not_found');
		}
		const body = JSON.parse(raw);
		if (body.blocks.length > 50 || !body.blocks.every((block) => BLOCK_RULES[block.type]?.(block)))
			return refuse('invalid_blocks');
		if (request.url === '/api/chat.update') {
			if (!posts.some(({ id, ts }) => id === body.channel && ts === body.ts))
				return refuse('message_not_found');
			updates.push(body);
			// Slow, so that a click which waited for it would show.
			return setTimeout(() => sendJson(response, 200, { ok: true }), 5_000).unref();
		}
		const id = CONVERSATIONS[body.channel];
		if (!id) return refuse('channel_not_found');
		if (body.channel === '#busy' && !wasLimited)
			return (
				(wasLimited = true),
				sendJson(response, 429, { ok: false, error: 'ratelimited' }, { 'retry-after': '1' })
			);
		const ts = `1700000000.${posts.length}`;
		posts.push({
			...body,
			id,
			ts,
			link: body.blocks.find(({ type }) => type === 'actions').elements[0].url,
		});
		sendJson(response, 200, { ok: true, channel: id, ts });
	});
	const postsFor = (executionId, count = 1) =>
		until('the Slack messages', () => {
			const found = posts.filter(({ link }) => link.includes(`/webhook-waiting/${executionId}/`));
			return found.length >= count && found;
		});
	return { port: server.port, updates, postsFor };
}
