import { Fault } from '../../fault';
import { isDeeperThan, isObject, type JsonObject, sizeOf } from '../../json';
import { LIMITS } from '../../limits';
import { excerpt } from '../../text';
import type { CallStep, InputAnswer, InputAnswers, InputRequest } from '../callStep';
import type { Caller } from './caller';
import type { OpenQuestion, CallState } from './continuation';

const UNSUPPORTED = new Map([
	['sampling/createMessage', "a model's reply (sampling)"],
	['roots/list', 'a list of folders (roots)'],
]);

/** The server has said that it cannot go on without this, so the call has failed. */
function refusal(what: string): Fault {
	const remedy = "Use another tool, or take it up with the server's maker.";
	return new Fault('rejected', `The server asked for ${what}`, remedy);
}

/** Reads a server's request, in the form that every revision shares. Throws if nobody can answer it. */
export function readInputRequest(key: string, raw: unknown): InputRequest {
	const { method, params } = isObject(raw) ? raw : {};
	if (method !== 'elicitation/create') {
		const name = typeof method === 'string' ? method : 'something without a name';
		throw refusal(`${UNSUPPORTED.get(name) ?? excerpt(name)}, which n8n does not give`);
	}
	if (
		isDeeperThan(params, LIMITS.schemaDepth) ||
		sizeOf(params, LIMITS.inputRequestBytes) + key.length > LIMITS.inputRequestBytes
	)
		throw refusal('input with a question that is too large to show');
	const { mode, message: words, url, requestedSchema } = isObject(params) ? params : {};
	const message = typeof words === 'string' ? words : '';
	if (mode === 'url') {
		const address = typeof url === 'string' ? URL.parse(url) : null;
		if (!address || !/^https?:$/.test(address.protocol))
			throw refusal('a visit to an address that is not a web page');
		return { mode, key, message, url: address.href };
	}
	const schema = requestedSchema ?? { type: 'object', properties: {} };
	if ((mode ?? 'form') !== 'form' || !isObject(schema))
		throw refusal('input that is neither a form nor a visit to a page');
	return { mode: 'form', key, message, schema };
}

/** Reads requests that come together, by their keys. */
export function readInputRequests(raw: unknown): InputRequest[] {
	const keyed = isObject(raw) ? raw : {};
	const keys = Object.keys(keyed);
	if (keys.length > LIMITS.inputRequests)
		throw refusal(`${keys.length} answers at once, over the limit of ${LIMITS.inputRequests}`);
	return keys.map((key) => readInputRequest(key, keyed[key]));
}

function defaultsOf(request: InputRequest): JsonObject {
	const fields = request.mode === 'form' ? request.schema.properties : undefined;
	return Object.fromEntries(
		Object.entries(isObject(fields) ? fields : {}).flatMap(([name, field]) =>
			isObject(field) && field.default !== undefined && field.default !== null
				? [[name, field.default]]
				: [],
		),
	);
}

/** Counts one more round of questions. */
export function nextRound({ kind, rounds }: Pick<CallState, 'kind' | 'rounds'>): number {
	if (rounds < LIMITS.inputRounds) return rounds + 1;
	const wasAtWork = kind === 'open' || kind === 'task';
	throw new Fault(
		wasAtWork ? 'limit' : 'rejected',
		`The server still asked for input after ${LIMITS.inputRounds} rounds, so the call was given up`,
		'Check that the answers are what it asks for.',
	);
}

export function inputStep(caller: Caller, raw: InputRequest[], state: CallState): CallStep {
	const requests = raw.map((request) => ({ ...caller.redacted(request), key: request.key }));
	const asked = requests.map((request) => ({ key: request.key, defaults: defaultsOf(request) }));
	return { kind: 'input', requests, continuation: { ...state, asked, rounds: nextRound(state) } };
}

/** An answer for each question that was asked, and for no other. */
export function responsesTo(asked: OpenQuestion[], answers: InputAnswers): InputAnswers {
	const responseTo = ({ key, defaults }: OpenQuestion): InputAnswer => {
		if (!Object.hasOwn(answers, key)) return { action: 'cancel' };
		const answer = answers[key];
		if (answer.action !== 'accept') return { action: answer.action };
		const content = { ...defaults, ...answer.content };
		const hasContent = answer.content !== undefined || Object.keys(content).length > 0;
		return hasContent ? { action: 'accept', content } : { action: 'accept' };
	};
	return Object.fromEntries(asked.map((question) => [question.key, responseTo(question)]));
}

export function declinedNotice(message: string, reason: string): string {
	return `The server's question "${excerpt(message)}" was declined: ${reason}.`;
}
