import type { IExecuteFunctions } from 'n8n-workflow';
import { Fault } from '../../core/fault';
import { isObject, type JsonObject } from '../../core/json';
import type { Approval, RoundStamp } from '../../core/waiting/approval';
import { perItem, readNumber } from '../shared/parameters';
import type { Channel } from './channels/channel';

const LONGEST_WAIT_SECONDS = 30 * 86_400;

/** The places of the input's calls that still need a decision. Those that a rule decided pass through. */
export function undecidedPlaces(context: IExecuteFunctions): number[] {
	const { id } = context.getNode();
	return context.getInputData().flatMap(({ json }, place) => {
		if (
			!json.insightRunId ||
			!json.callId ||
			typeof json.tool !== 'string' ||
			!isObject(json.args)
		) {
			const remedy =
				"Connect this node to the agent's Approval output. A Set node in between needs Include Other Input Fields.";
			throw new Fault(
				'setup',
				`Item ${place + 1} is not a tool call from the AI Insight Agent`,
				remedy,
			);
		}
		// In a row, the second node could pass on, or overrule, what the first one's approver never accepted.
		if (json.round && (json.round as RoundStamp).nodeId !== id) {
			throw new Fault(
				'setup',
				'A call has already been through another Wait for Approval node',
				'Route each call to one of them with an IF node, and lead each back to the agent.',
			);
		}
		return json.decision ? [] : [place];
	});
}

/** Calls that this node has asked about already, and that came back because n8n woke the execution early. */
export function isWaitingOn(context: IExecuteFunctions, calls: Approval[]): boolean {
	const [{ round }] = calls;
	return (
		round?.executionId === context.getExecutionId() &&
		calls.every((call) => call.round?.id === round.id && call.expiresAt)
	);
}

/** A round is one message, so an expression must not give its calls different approvers. */
export function readParameters(
	context: IExecuteFunctions,
	channel: Channel,
	places: number[],
): { parameters: JsonObject; timeoutSeconds: number } {
	const names = [...channel.properties.map(({ name }) => name), 'timeout'];
	const read = perItem(context, names, (item) =>
		JSON.stringify(
			Object.fromEntries(names.map((name) => [name, context.getNodeParameter(name, item, '')])),
		),
	);
	const distinct = [...new Set(places.map((place) => read(place)))];
	if (new Set(distinct.map((each) => each.replace(/\s|\\[rn]/g, '').toLowerCase())).size > 1) {
		throw new Fault(
			'setup',
			'The calls of this round have different approvers or timeouts',
			'Route them to a Wait for Approval node each with an IF or Switch node, or put the agent inside Loop Over Items.',
		);
	}
	const parameters = JSON.parse(distinct[0]) as JsonObject;
	return {
		parameters,
		timeoutSeconds: readNumber(parameters.timeout, 'Timeout', {
			fallback: 60,
			min: 1,
			max: LONGEST_WAIT_SECONDS,
		}),
	};
}
