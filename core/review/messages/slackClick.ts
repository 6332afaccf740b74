import { z } from 'zod';
import { tryParseJson } from '../../json';
import type { Vote } from '../../waiting/vote';

/** Messages that were sent carry these, so they never change. */
export const BUTTON_IDS = { accept: 'mcp_insight_accept', reject: 'mcp_insight_reject' } as const;

const REPLY_ORIGIN = 'https://hooks.slack.com';

const press = z.object({
	type: z.literal('block_actions'),
	user: z.object({ id: z.string().min(1) }),
	response_url: z.string().default(''),
	actions: z.tuple([z.object({ action_id: z.enum(BUTTON_IDS), value: z.string() })]),
});

export interface Click {
	member: string;
	decision: Vote['decision'];
	/** That of the request's link to the portal. */
	query: URLSearchParams;
	/** Where the member can be answered. Absent unless it is Slack's own. */
	replyUrl: URL | undefined;
}

/** Nothing for whatever else Slack sends, such as a click on a link button. */
export function readClick(body: string): Click | undefined {
	const { data } = press.safeParse(tryParseJson(new URLSearchParams(body).get('payload') ?? ''));
	if (!data) return undefined;
	const [action] = data.actions;
	const replyUrl = URL.parse(data.response_url);
	return {
		member: data.user.id,
		decision: action.action_id === BUTTON_IDS.accept ? 'accept' : 'reject',
		query: new URLSearchParams(action.value),
		replyUrl: replyUrl?.origin === REPLY_ORIGIN ? replyUrl : undefined,
	};
}
