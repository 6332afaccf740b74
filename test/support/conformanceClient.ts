// The conformance suite runs this with its server's URL. It uses the connection code that the nodes use.
import { clientAt } from './core';

const EXAMPLES = { string: 'text', number: 2, integer: 2, boolean: true };

async function main() {
	const client = clientAt(process.argv.at(-1));
	const { toolCalls } = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}');
	const { tools } = await client.listTools();
	const exampleFor = ({ inputSchema }) =>
		Object.fromEntries(
			Object.entries(inputSchema.properties ?? {}).map(([name, { type }]) => [
				name,
				EXAMPLES[type],
			]),
		);
	const echo = tools.find(({ name }) => name === 'json_schema_echo');
	const calls =
		toolCalls ??
		(echo
			? [
					{
						name: echo.name,
						arguments: { schema: tools.find((tool) => tool !== echo).inputSchema },
					},
				]
			: tools.map((tool) => ({ name: tool.name, arguments: exampleFor(tool) })));
	for (const call of calls)
		await client
			.callTool(
				tools.find(({ name }) => name === call.name),
				call.arguments,
				undefined,
				() => ({ action: 'accept', content: {} }),
			)
			.catch((error) => process.stderr.write(`${error.message}\n`));
	for (const { uri } of await client.list('resources')) await client.readResource(uri);
	for (const { name } of await client.list('prompts')) await client.getPrompt(name, {});
	await client.close();
}

main().then(() => process.exit(0));
