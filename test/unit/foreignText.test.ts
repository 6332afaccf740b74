import fc from 'fast-check';
import { kindOfText } from '../../core/mcp/config/foreignText';
import { serverFromCredential } from '../../core/mcp/config/fromCredential';
import { caseOf, SEEDED } from '../support/core';

const url = 'https://example.com/mcp';
const SECRET = 'made-up-token';

function refusalOf(fields) {
	try {
		return serverFromCredential(fields);
	} catch ({ explanation }) {
		return explanation;
	}
}
const pasted = (json) => refusalOf({ useJson: true, json });

const TEXTS = [
	['a command line', caseOf('config-claude-add-line').input],
	['a command line', `codex mcp add depot --url ${url}`],
	['a command line', `$ gemini mcp add depot ${url}`],
	['a command line', `claude mcp add-json depot '{"url": "${url}"}'`],
	['a command line', `code --add-mcp '{"name": "depot", "url": "${url}"}'`],
	['a command line', '```bash\r\n# Start it\r\nnpx -y a-server\r\n```'],
	['a command line', `API_KEY=${SECRET} uvx a-server`],
	['a command line', `docker run -i \\\n  -e KEY=${SECRET} a-server`],
	['a command line', `${url} --header "Authorization: Bearer ${SECRET}"`],
	['TOML', `# Codex\n[mcp_servers.depot]\nurl = "${url}"\nbearer_token = "${SECRET}"`],
	['TOML', '[[mcp_servers]]\nname = "depot"'],
	['TOML', 'command = "npx"\nargs = ["a-server", "--stdio"]'],
	['TOML', 'args = [ "a-server", "--stdio" ]'],
	['YAML', `---\nmcpServers:\n  - name: depot\n    url: ${url}`],
	['YAML', `- name: depot\n  args: [a-server, --stdio]`],
	['YAML', `command: npx a-server --stdio`],
	['YAML', `\`\`\`yaml\nurl: ${url}\n\`\`\``],
	['a list of environment variables', `MCP_URL=${url}\nMCP_TOKEN=${SECRET}`],
	["another product's install link", 'cursor://anysphere.cursor-deeplink/mcp/install?name=depot'],
	['program code', `const server = { url: '${url}' };`],
];

test.each(TEXTS)('%s is named, with what to give instead: %j', (kind, text) => {
	const asJson = pasted(text);
	expect(asJson).toContain(`The JSON configuration is ${kind}, not JSON`);
	expect(asJson).toContain('{"url": ');
	const asUrl = refusalOf({ url: text });
	expect(asUrl).toContain(`The server's URL is ${kind}, not an address`);
	expect(asJson + asUrl).not.toContain(SECRET);
});

test('a URL and JSON are each sent to their own field', () => {
	expect(pasted(`${url}\n`)).toMatch(/is a URL.*put it in the URL field/);
	expect(refusalOf({ url: `{"url": "${url}"}` })).toMatch(/is JSON.*Use JSON Configuration/);
	expect(refusalOf({ url: `"depot": {"url": "${url}"}` })).toMatch(/is JSON/);
});

test.each([
	`{"command": "npx a-server --stdio"`,
	`{url: "${url}"}`,
	`mcpServers: {"depot": {"url": "${url}"}}`,
	`Example:\n{"url": "${url}"}`,
	`/* run with --stdio */ {"url" "${url}"}`,
	`[\n{"url": "${url}"`,
])('broken JSON is still told by its line and column: %j', (text) => {
	expect(pasted(text)).toMatch(/is invalid: .* at line \d/);
});

test('a bridge is not given a line that adds a server to another product', () => {
	const bridged = (command) => refusalOf({ transport: 'bridge', url, command });
	expect(bridged('claude mcp add depot -- npx a-server')).toMatch(/command line.*follows --/);
	expect(bridged('claude mcp serve')).toMatchObject({ command: { args: ['mcp', 'serve'] } });
});

test('the start of a JSON object is never taken for anything else', async () => {
	const line = fc.constantFrom(...TEXTS.map(([, text]) => text));
	await fc.assert(
		fc.property(fc.dictionary(fc.string(), line), fc.nat(4), fc.nat(200), (value, indent, end) => {
			expect(kindOfText(JSON.stringify(value, null, indent).slice(0, end + 1))).toBe('JSON');
		}),
		SEEDED,
	);
});
