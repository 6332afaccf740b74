import { Fault } from '../../fault';

/** Enough to get past a file's opening comments. It also bounds the patterns' work. */
const INSPECTED_CHARACTERS = 2_000;

const COMMENT = /^(#|\/\/|---$|```)/;

/** What a text is, judged by how it begins. The first match counts. */
const KINDS: Array<[name: string, pattern: RegExp]> = [
	['JSON', /^(\{|\/\*|"|\[\s*(["{]|$))/],
	['a URL', /^(http|ws)s?:\/\/\S+$/i],
	["another product's install link", /^(cursor|vscode|vscode-insiders|goose|lmstudio):\S/],
	['program code', /^(import|from|const|let|var|async) /],
	['TOML', /^(\[\[?[\w."' -]+\]|[\w.-]+ = ["'[{])/],
	['YAML', /^(- )?[\w.-]+:\s(?!\s*[{[])/],
	['a command line', /^.*( mcp (add|install)\b| --[a-z])/],
	['a command line', /^(.* )?(npx|uvx?|pipx?|npm|pnpm|bunx|node|python3?|docker|curl) /],
	['a list of environment variables', /^(export )?[A-Z][A-Z\d_]*=/],
];

/** Names the kind of a text that was pasted in the wrong place. None of it is read, or quoted. */
export function kindOfText(text: string): string | undefined {
	const lines = text
		.slice(0, INSPECTED_CHARACTERS)
		.split(/[\r\n]+/)
		.map((line) => line.trim());
	const opening = lines.filter((line) => line && !COMMENT.test(line)).join('\n');
	return KINDS.find(([, pattern]) => pattern.test(opening))?.[0];
}

/** For a JSON configuration that does not parse. */
export function foreignJsonFault(text: string): Fault | undefined {
	const kind = kindOfText(text);
	if (!kind || kind === 'JSON') return undefined;
	const remedy =
		kind === 'a URL'
			? 'Turn off Use JSON Configuration, and put it in the URL field.'
			: `Paste the JSON from the server's README, or write {"url": "https://example.com/mcp", "headers": {"Name": "value"}} with your server's URL and headers. For a local server, write {"command": "npx", "args": ["a-server"]} and set a Bridge URL.`;
	return new Fault('setup', `The JSON configuration is ${kind}, not JSON`, remedy);
}

/** For a URL that is not valid. */
export function foreignUrlFault(text: string): Fault | undefined {
	const kind = kindOfText(text);
	if (!kind || kind === 'a URL') return undefined;
	const remedy =
		kind === 'JSON'
			? 'Give only the address in it, or paste it under Use JSON Configuration in an MCP Insight Server API credential.'
			: "Give only the server's address, such as https://example.com/mcp, and put any token or header in its own field. A local server needs the transport Bridge.";
	return new Fault('setup', `The server's URL is ${kind}, not an address`, remedy);
}

/** A bridge would run `claude mcp add …`, which starts no server and may change that product's settings. */
export function assertNotRegistration(args: string[]): void {
	const opening = args.slice(0, 2).join(' ');
	if (!/^(mcp add(-json)?$|--add-mcp\b)/.test(opening)) return;
	throw new Fault(
		'setup',
		"The server's command is another product's command line for adding a server",
		"Give only the command that starts the server, which often follows --. If the line has a URL, give that as the server's URL, with no bridge.",
	);
}
