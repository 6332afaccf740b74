// A stdio server with tools only, each of which misbehaves as its name says.
const { createInterface } = require('node:readline');

let count = 0;
const text = (words) => ({ result: { content: [{ type: 'text', text: words }] } });
const TOOLS = {
	count: () => text(`count ${++count}`),
	fails: () => ({ error: { code: -32603, message: 'The parcel is locked.' } }),
	hangs: () => undefined,
	exits: () => process.exit(1),
	unknownBlock: () => ({ result: { content: [{ type: 'json', json: {} }] } }),
	breaksItsSchema: () => text('done'),
};
const listed = (name) => ({
	name,
	inputSchema: { type: 'object' },
	...(name === 'breaksItsSchema' && { outputSchema: { type: 'object' } }),
});
const METHODS = {
	initialize: ({ protocolVersion }) => ({
		result: {
			protocolVersion,
			capabilities: { tools: {} },
			serverInfo: { name: 'depot', version: '1' },
		},
	}),
	ping: () => ({ result: {} }),
	'tools/list': () => ({ result: { tools: Object.keys(TOOLS).map(listed) } }),
	'tools/call': ({ name }) => TOOLS[name](),
};
const unknown = () => ({ error: { code: -32601, message: 'Method not found' } });

createInterface({ input: process.stdin }).on('line', (line) => {
	const { id, method, params } = JSON.parse(line);
	const reply = id !== undefined && (METHODS[method] ?? unknown)(params);
	if (reply) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
});
