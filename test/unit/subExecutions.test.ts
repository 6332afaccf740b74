import { outputOfChild, withoutParking } from '../../nodes/shared/internals/subExecutions';
import { fakeClock } from '../support/fakeClock';

const PARKED = { waitTill: new Date(), resultData: { runData: {} } };

const contextWith = (signal) => ({
	getExecutionCancelSignal: () => signal,
	additionalData: { getRunExecutionData: async () => PARKED },
});

test('a sub-workflow that stays parked is given up after 600 s, by its execution', async () => {
	const clock = fakeClock();
	await expect(clock.run(outputOfChild(contextWith(), '42', clock))).rejects.toMatchObject({
		code: 'timeout',
		message: expect.stringContaining('execution 42'),
	});
	expect(clock.now()).toBe(600_000);
});

test('stopping the execution ends the wait for a sub-workflow', async () => {
	const clock = fakeClock();
	const stop = new AbortController();
	void clock.sleep(3_100).then(() => stop.abort());
	await expect(
		clock.run(outputOfChild(contextWith(stop.signal), '42', clock)),
	).rejects.toMatchObject({ code: 'cancelled' });
	expect(clock.now()).toBe(3_100);
});

test("a sub-node that asks to wait does not park the agent's execution", () => {
	const context = {
		runExecutionData: { waitTill: new Date() },
		additionalData: { setExecutionStatus: jest.fn() },
	};
	const ofWaiting = jest.fn();
	withoutParking(context, { ofWaiting }).additionalData.setExecutionStatus('waiting');
	expect(context.runExecutionData.waitTill).toBeUndefined();
	expect(context.additionalData.setExecutionStatus).not.toHaveBeenCalled();
	expect(ofWaiting).toHaveBeenCalledTimes(1);
});
