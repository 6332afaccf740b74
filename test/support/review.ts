import { answerVisit } from '../../core/review/page/answerVisit';
import { openSlots } from '../../core/review/page/slots';
import { emptyBoard } from '../../core/waiting/board';
import { post } from '../../core/waiting/postings';
import { object, text } from './servers';
import { TERMS } from './simulation';

export const expiresAt = 60_000;
export const call = (callId, rest = {}) => ({
	insightRunId: 'run',
	callId,
	question: 'Q',
	rationale: '',
	server: 'S',
	tool: 'close',
	description: 'D',
	annotations: {},
	args: { id: 'a' },
	inputSchema: object({ id: text }),
	fixedArgNames: [],
	...rest,
});

export const question = (callId, properties = {}, rest = {}) =>
	call(callId, {
		kind: 'input',
		tool: 'book',
		message: 'Which table?',
		inputSchema: { type: 'object', properties, required: rest.required ?? [] },
		...rest,
	});

/** One field of each kind that MCP has. */
export const BOOKING = question(
	'booking',
	{
		name: { type: 'string', title: 'Your name', minLength: 2 },
		seats: {
			type: 'integer',
			title: 'Seats',
			description: 'Children count.',
			maximum: 8,
			default: 2,
		},
		mail: { type: 'string', format: 'email' },
		at: { type: 'string', format: 'date-time', title: 'Arrival', default: '2030-07-01T17:30:15Z' },
		outside: { type: 'boolean', title: 'Outside', default: false },
		room: {
			type: 'string',
			title: 'Room',
			oneOf: [
				{ const: 'a', title: 'Atrium' },
				{ const: 'b', title: 'Bar' },
			],
		},
		extras: {
			type: 'array',
			title: 'Extras',
			maxItems: 2,
			items: { anyOf: ['Cake', 'Flowers', 'Music'].map((title) => ({ const: title[0], title })) },
			default: ['C'],
		},
	},
	{ required: ['name', 'seats', 'room'] },
);

/** A board on which the request "r" of "ops" has these calls. */
export function boardWith(calls, terms = {}) {
	const board = emptyBoard('1');
	const [approver] = TERMS.approvers;
	board.requests.r = {
		nodeId: 'wait',
		approver,
		voters: 'link',
		calls,
		receipts: [],
		ending: { kind: 'expired' },
	};
	for (const shown of calls) {
		post(
			board,
			{ call: { carriedVotes: [] } },
			{ nodeId: 'wait', shown },
			{ ...TERMS, context: shown.context ?? '', ...terms },
		);
		board.entries[shown.callId].asking = { requestIds: ['r'], expiresAt, remindAt: null };
	}
	return board;
}

export const slotsOn = (board) => openSlots(board, 'r', board.requests.r, 0);
/** The reply, with the votes that the visit cast. */
export async function visit({
	calls = [call('1')],
	terms,
	board = boardWith(calls, terms),
	...rest
}) {
	const link = { target: { kind: 'request', requestId: 'r' }, approver: 'ops' };
	const fixed = {
		link,
		phase: 'parked',
		nextLink: () => 'https://n8n/next',
		wantsJson: false,
		now: 0,
		timeZone: 'UTC',
	};
	const reply = await answerVisit({ ...fixed, ...rest }, board);
	const decisions = Object.entries(board.entries).flatMap(([callId, { posting }]) =>
		posting.votes.map(({ decision, editedArgs, input, reason }) => ({
			callId,
			decision,
			editedArgs,
			input,
			reason,
		})),
	);
	return { ...reply, decisions };
}
export const json = (body) => ({ isJson: true, body: JSON.stringify(body) });
export const form = (fields) => ({ isJson: false, body: new URLSearchParams(fields).toString() });
