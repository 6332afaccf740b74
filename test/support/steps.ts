import { systemClock } from '../../core/clock';
import { ServerClient } from '../../core/mcp/serverClient';
import { SessionSlot } from '../../core/mcp/sessionSlot';
import { kept } from './cleanUp';
import { endpointAt } from './core';

export const accept = (content) => ({ action: 'accept', content });

const asStored = (value) => JSON.parse(JSON.stringify(value));

/** One execution's dealings with a server. `inNewProcess` shares only what n8n would have stored. */
export function execution(url, { timing, fields, clock = systemClock, signal } = {}) {
	let handshake;
	const store = { read: () => handshake, write: (value) => (handshake = asStored(value)) };
	function inNewProcess() {
		const slot = new SessionSlot();
		const client = new ServerClient(endpointAt(url, timing, fields), {
			slot,
			store,
			clock,
			signal,
		});
		void kept({ close: () => slot.close('detach') });
		const process = {
			slot,
			client,
			inNewProcess,
			/** Why each answer that the server did not get was not used. */
			unused: [],
			async call(name, args = {}) {
				const tool = (await client.listTools()).tools.find((each) => each.name === name);
				return { ...(await client.call(tool, args)), tool, args };
			},
			/** Gives the same answer to each of the step's requests. */
			async carryOn({ tool, args, continuation, requests = [] }, answer) {
				const answers = Object.fromEntries(answer ? requests.map(({ key }) => [key, answer]) : []);
				const onUnusedAnswer = (why) => process.unused.push(why);
				const from = { ...asStored({ continuation, answers }), onUnusedAnswer };
				return { ...(await client.carryOn(tool, args, from)), tool, args };
			},
			/** Polls until the task has a question or a result. */
			async follow(step, onStep = () => {}) {
				while (step.kind === 'task') {
					onStep(step);
					await systemClock.sleep(Math.min(step.pollMs, 200));
					step = await process.carryOn(step);
				}
				return step;
			},
		};
		return process;
	}
	return inNewProcess();
}
