import {
	existsSync,
	mkdtempSync,
	readFileSync,
	realpathSync,
	rmSync,
	writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { callOf } from '../../scripts/n8n/workflow';
import { decide } from '../../scripts/standIns/approver';
import { startDbHub } from '../../scripts/standIns/dbhub';
import { plan } from '../../scripts/standIns/models/scriptedModel';
import { kept } from '../support/cleanUp';
import { agentFlow, connectorFlow, editorCall, serverCredential, useN8n } from '../support/n8n';
import { everything, filesystem } from '../support/servers';

useN8n();
const folder = realpathSync(mkdtempSync(join(tmpdir(), 'mcp-insight-files-')));
afterAll(() => rmSync(folder, { recursive: true }));

const atMcp = async (starting) => ({ url: `${(await starting).url}/mcp` });
const outcomes = ({ toolCalls }) =>
	toolCalls.map(({ tool, status, outcome }) => `${tool} ${status} ${outcome}`);
const throughConnector = async ({ url }, tool, args) =>
	(await connectorFlow({ url }, callOf(tool))).run(args);

describe("the reference server's resources", () => {
	const uri = 'demo://resource/dynamic/text/2';
	let server;
	beforeAll(async () => (server = await atMcp(everything())));

	test('the model follows a link once that is approved, for a question that has the option', async () => {
		const flow = await agentFlow({
			server,
			toolset: {
				approval: 'unlessReadOnly',
				include: 'selected',
				tools: ['get-resource-links'],
				options: { readResources: '={{ $json.mayRead }}', alwaysAsk: ['read_mcp_resource'] },
			},
		});
		const question = plan([['get-resource-links', { count: 2 }]], [['read_mcp_resource', { uri }]]);
		const id = await flow.start({ question }, { question, mayRead: true });
		await decide(await flow.link(), 'accept');
		const [without, reader] = await flow.answers(id);
		expect(outcomes(without)[1]).toMatch(/^read_mcp_resource blocked/);
		expect(outcomes(reader)).toEqual([
			'get-resource-links allowed success',
			'read_mcp_resource accepted success',
		]);
		const [links, contents] = reader.output.split(' | ');
		expect(links).toContain(uri);
		expect(contents).toMatch(/^Resource 2: This is a plaintext resource/);
	});

	test('the model lists them, fills in a template, and is told of one that is missing', async () => {
		const toolset = { approval: 'never', options: { readResources: true } };
		const [answer] = await (
			await agentFlow({ server, toolset, api: 'gemini' })
		).ask(
			plan([
				['list_mcp_resources'],
				['read_mcp_resource', { uri: 'demo://resource/dynamic/blob/1' }],
				['read_mcp_resource', { uri: 'demo://nothing' }],
			]),
		);
		const [list, blob, missing] = answer.output.split(' | ');
		expect(list).toMatch(/architecture\.md.*Templates.*dynamic\/blob\/\{resourceId\}/s);
		expect(blob).toContain('Resource 1: This is a base64 blob');
		expect(missing).toMatch(/demo:\/\/nothing not found/);
		expect(answer.toolCalls.map(({ outcome }) => outcome)).toEqual([
			'success',
			'success',
			'failed',
		]);
	});

	test('the lists of tools have the two tools only with the option', async () => {
		const credentials = await serverCredential(server);
		const offered = async (options) => {
			const parameters = { authentication: 'server', options };
			const tools = await editorCall('options', 'mcpToolset', credentials, parameters, 'getTools');
			return tools.map(({ name }) => name).filter((name) => name.includes('_mcp_'));
		};
		expect(await offered({})).toEqual([]);
		expect(await offered({ readResources: true })).toEqual([
			'list_mcp_resources',
			'read_mcp_resource',
		]);
	});
});

describe('the filesystem server behind mcp-proxy', () => {
	const notes = join(folder, 'notes.txt');
	let server;
	beforeAll(async () => {
		writeFileSync(notes, 'Grüße');
		server = await atMcp(filesystem(folder));
	});

	test('the agent reads at once, and writes after approval', async () => {
		const flow = await agentFlow({ server, toolset: { approval: 'unlessReadOnly' } });
		const path = join(folder, 'reply.txt');
		const id = await flow.start(
			plan([['read_text_file', { path: notes }]], [['write_file', { path, content: 'Danke' }]]),
		);
		const link = await flow.link();
		expect(existsSync(path)).toBe(false);
		await decide(link, 'accept');
		const [answer] = await flow.answers(id);
		expect(answer).toMatchObject({
			output: expect.stringMatching(/^Results: Grüße \| Successfully wrote/),
			warnings: [],
		});
		expect(readFileSync(path, 'utf8')).toBe('Danke');
	});

	test("the connector gets a file as binary data, and an error in the server's words", async () => {
		const [file] = (await throughConnector(server, 'read_media_file', { path: notes })).items(
			'Connector',
		);
		expect(Object.keys(file.binary)).toEqual(['data']);
		const path = join(folder, 'missing.txt');
		expect((await throughConnector(server, 'read_text_file', { path })).error).toContain('ENOENT');
	});
});

describe('DBHub on SQLite', () => {
	const file = join(folder, 'shop.db');
	const database = new DatabaseSync(file, { timeout: 10_000 });
	database.exec(`create table orders (id integer primary key, state text);
		insert into orders values (1, 'open'), (9007199254740993, 'open')`);
	afterAll(() => database.close());
	const states = () => database.prepare('select state from orders order by id').all();

	test('the agent finds the table, and only the approved statement changes it', async () => {
		const server = await kept(startDbHub(file));
		const flow = await agentFlow({ server, toolset: { approval: 'unlessReadOnly' } });
		const statement = (sql) => [['execute_sql', { sql }]];
		const id = await flow.start(
			plan(
				[['search_objects', { object_type: 'table' }]],
				statement('delete from orders'),
				statement("update orders set state = 'sent' where id = 1"),
			),
		);
		await decide(await flow.link(), 'reject');
		await decide(await flow.link(), 'accept');
		const [answer] = await flow.answers(id);
		expect(answer.output).toContain('"name": "orders"');
		expect(answer.toolCalls.map(({ status }) => status)).toEqual([
			'allowed',
			'rejected',
			'accepted',
		]);
		expect(states().map(({ state }) => state)).toEqual(['sent', 'open']);
	});

	test('the connector reads a long id exactly, and reports a write that DBHub refuses', async () => {
		const server = await kept(startDbHub(file, { isReadOnly: true }));
		const run = (sql) => throughConnector(server, 'execute_sql', { sql });
		const [{ text }] = (await run('select max(id) from orders')).json('Connector');
		expect(text).toContain('9007199254740993');
		expect((await run('delete from orders')).error).toMatch(/read-?only/i);
		expect(states()).toHaveLength(2);
	});
});
