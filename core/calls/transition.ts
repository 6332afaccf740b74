import type { JsonObject } from '../json';
import type { InputAnswer } from '../mcp/callStep';
import type { Vote } from '../waiting/vote';
import {
	type BegunCall,
	type Call,
	openRequestOf,
	type CallIdentity,
	type Decider,
	type Permit,
	permitOf,
	type Ran,
	type SettledCall,
} from './call';

export type CallEvent =
	| { type: 'voted'; votes: Vote[]; askedOf: readonly string[] }
	/** `votes` go with the new arguments. */
	| { type: 'edited'; args: JsonObject; votes: Vote[] }
	| { type: 'permitted'; permit: Permit }
	| { type: 'askedAfresh' }
	| { type: 'rejected'; decider: Decider }
	| { type: 'expired' }
	| { type: 'blocked' | 'abandoned'; reason: string }
	| ({ type: 'paused' } & Pick<BegunCall, 'startedAt' | 'on' | 'continuation'>)
	| { type: 'answered'; answer: InputAnswer; note: string }
	| { type: 'noted'; note: string }
	| { type: 'ran'; result: string; ran: Omit<Ran, 'kind' | 'permit'> }
	| { type: 'lost'; reason: string; durationMs?: number };

export function newCall(identity: Omit<CallIdentity, 'votes' | 'askedOf'>): Call {
	return waiting({ ...identity, votes: [], askedOf: [] }, []);
}

function identityOf(call: CallIdentity): CallIdentity {
	const { id, request, kind, toolset, server, tool, args, requestedArgs, votes, askedOf } = call;
	const edit = requestedArgs === undefined ? {} : { requestedArgs };
	return { id, request, kind, toolset, server, tool, args, ...edit, votes, askedOf };
}

function waiting(call: CallIdentity, votes: Vote[]): Call {
	return { ...identityOf(call), state: 'waiting', on: { kind: 'approval', votes } };
}

export function reasonOf(decider: Decider): string | undefined {
	if (decider.by === 'rule') return decider.reason;
	return decider.votes.flatMap(({ reason }) => reason ?? []).join(' ') || undefined;
}

export function wasAbandoned(call: Call): boolean {
	if (call.state !== 'settled' || call.end.kind !== 'notRun') return false;
	return call.end.refusal.status === 'blocked' && call.end.refusal.wasAbandoned;
}

const POSSIBLE: Record<Call['state'], Array<CallEvent['type']>> = {
	waiting: [
		'voted',
		'edited',
		'permitted',
		'askedAfresh',
		'rejected',
		'expired',
		'blocked',
		'abandoned',
		'lost',
	],
	ready: ['askedAfresh', 'blocked', 'abandoned', 'paused', 'ran', 'lost'],
	begun: ['voted', 'answered', 'noted', 'abandoned', 'paused', 'ran', 'lost'],
	settled: [],
};

function isPossible(call: Call, { type }: CallEvent): boolean {
	return POSSIBLE[call.state].includes(type) || (type === 'askedAfresh' && wasAbandoned(call));
}

function answered(call: Call, answer: InputAnswer, note: string): Call {
	const request = openRequestOf(call);
	if (!request || call.state !== 'begun' || call.on.kind !== 'input')
		throw new Error('The call has no question to answer');
	const answers = { ...call.on.answers, [request.key]: answer };
	return { ...call, on: { ...call.on, answers }, notes: [...call.notes, note] };
}

/** The only writer of a call. An event that cannot happen in the call's state is a fault of ours. */
export function transition(call: Call, event: CallEvent, executionId: string): Call {
	if (!isPossible(call, event)) throw new Error(`A ${call.state} call cannot be ${event.type}`);
	if (call.state === 'begun' && event.type === 'abandoned')
		return transition(
			call,
			{ type: 'lost', reason: `it had begun, but ${event.reason}` },
			executionId,
		);
	const notes = call.state === 'begun' ? call.notes : [];
	const permit = permitOf(call);
	const settled = (end: SettledCall['end'], result: string): Call => ({
		...identityOf(call),
		state: 'settled',
		end,
		result: [...notes, result].join('\n'),
		executionId,
	});
	switch (event.type) {
		case 'voted':
			return {
				...call,
				votes: [...call.votes, ...event.votes],
				askedOf: [...new Set([...call.askedOf, ...event.askedOf])],
			};
		case 'edited':
			return waiting(
				{ ...call, args: event.args, requestedArgs: call.requestedArgs ?? call.args },
				event.votes,
			);
		case 'permitted':
			return { ...identityOf(call), state: 'ready', permit: event.permit };
		case 'askedAfresh':
			return waiting(call, []);
		case 'rejected': {
			const reason = reasonOf(event.decider);
			return settled(
				{ kind: 'notRun', refusal: { status: 'rejected', decider: event.decider } },
				`The call did not run: the approver rejected it.${reason ? ` The reason given: ${reason}` : ''}`,
			);
		}
		case 'expired':
			return settled(
				{ kind: 'notRun', refusal: { status: 'expired' } },
				'The call did not run: the request for approval expired before it was decided.',
			);
		case 'blocked':
		case 'abandoned': {
			const { reason } = event;
			const wasAbandoned = event.type === 'abandoned';
			return settled(
				{ kind: 'notRun', refusal: { status: 'blocked', reason, permit, wasAbandoned } },
				`The call was blocked and did not run: ${reason}`,
			);
		}
		case 'paused': {
			if (!permit) throw new Error('A call cannot begin without a permit');
			const { startedAt, on, continuation } = event;
			return { ...identityOf(call), state: 'begun', permit, startedAt, on, continuation, notes };
		}
		case 'answered':
			return answered(call, event.answer, event.note);
		case 'noted':
			if (call.state !== 'begun') throw new Error('Only a call that has begun has notes');
			return { ...call, notes: [...notes, event.note] };
		case 'ran':
			if (!permit) throw new Error('A call cannot run without a permit');
			return settled({ kind: 'ran', permit, ...event.ran }, event.result);
		case 'lost':
			return settled(
				{ kind: 'mayHaveRun', permit, reason: event.reason, durationMs: event.durationMs ?? null },
				`The outcome is unknown, and the call may have run: ${event.reason} Do not repeat it.`,
			);
	}
}
