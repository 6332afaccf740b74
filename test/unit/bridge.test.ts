import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { BRIDGE_TOKEN, EVERYTHING, startBridge } from '../../scripts/standIns/bridge';
import { kept } from '../support/cleanUp';
import { clientAt } from '../support/core';

const DEPOT = join(__dirname, '../support/looseStdioServer.cjs');

let bridge;
beforeAll(async () => (bridge = await kept(startBridge(3_000))));

const connect = (script = DEPOT, program = process.execPath) =>
	kept(
		clientAt(
			bridge.url,
			{},
			{ transport: 'bridge', token: BRIDGE_TOKEN, command: `"${program}" "${script}"` },
		),
	);

async function call(name) {
	const client = await connect();
	const { tools } = await client.listTools();
	return client.callTool(
		tools.find((tool) => tool.name === name),
		{},
	);
}

test('all callers of a command share its process', async () => {
	expect([(await call('count')).text, (await call('count')).text]).toEqual(['count 1', 'count 2']);
});

test('a process keeps its state through a long wait, and is let go with the session', async () => {
	const own = await kept(startBridge());
	const fields = {
		transport: 'bridge',
		token: BRIDGE_TOKEN,
		command: `"${process.execPath}" "${DEPOT}"`,
	};
	const count = async (client) =>
		(await client.callTool({ name: 'count', inputSchema: {}, annotations: {} }, {})).text;
	async function passTenMinutes() {
		for (let minute = 0; minute < 10; minute++) {
			jest.advanceTimersByTime(60_000);
			await setTimeout(100);
		}
	}
	const real = [
		'setTimeout',
		'clearTimeout',
		'setImmediate',
		'clearImmediate',
		'nextTick',
		'queueMicrotask',
		'performance',
		'hrtime',
	];
	jest.useFakeTimers({ doNotFake: real });
	try {
		const client = clientAt(own.url, {}, fields);
		await count(client);
		await passTenMinutes();
		expect(await count(client)).toBe('count 2');
		await client.close();
		await passTenMinutes();
		expect(await count(await kept(clientAt(own.url, {}, fields)))).toBe('count 1');
	} finally {
		jest.useRealTimers();
	}
});

test.each([
	['fails', 'rejected', /^The server answered with error -32603: The parcel is locked\.$/],
	['hangs', 'timeout', /bridge ended the request after 60 s/],
	['exits', 'protocol', /Connection closed/],
	['unknownBlock', 'protocol', /^The server answered, but the bridge dropped the result/],
	['breaksItsSchema', 'protocol', /^The server answered, but the bridge dropped the result/],
])('a tool that %s is a fault of the kind %s', async (name, code, message) => {
	await expect(call(name)).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
});

test('prompts and resources are claimed only for a server that has them', async () => {
	const [plain, full] = [await connect(), await connect(EVERYTHING.args[0])];
	expect((await plain.handshake()).capabilities).toEqual(['tools']);
	expect([await plain.list('prompts'), await plain.list('resources')]).toEqual([[], []]);
	expect((await full.handshake()).capabilities.toSorted()).toEqual([
		'prompts',
		'resources',
		'tools',
	]);
});

test('a command that does not start is named as the cause', async () => {
	await expect((await connect(DEPOT, 'no-such-program')).handshake()).rejects.toThrow(
		/^The bridge could not start the command: spawn no-such-program ENOENT/,
	);
});
