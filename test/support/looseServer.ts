import { json } from 'node:stream/consumers';
import { WebSocketServer } from 'ws';
import { httpServer } from './servers';

const USUAL = {
	initialize: {
		protocolVersion: '2025-06-18',
		capabilities: { tools: {}, prompts: {}, resources: {} },
		serverInfo: { name: 'depot', version: '1.0.0' },
	},
	'tools/list': { tools: [{ name: 'track', inputSchema: { type: 'object' } }] },
	'tools/call': { content: [{ type: 'text', text: 'in transit' }] },
};

export const resultReply = (result) => ({ body: { jsonrpc: '2.0', id: '$ID', result } });

function usualReply({ id, method }) {
	if (id === undefined) return { status: 202, body: '' };
	const error = { code: -32601, message: 'Method not found' };
	return USUAL[method] ? resultReply(USUAL[method]) : { body: { jsonrpc: '2.0', id, error } };
}

/**
 * A server on no SDK, which can therefore send anything. `responses` has a reply, or a function
 * that gives one, by method; `routes` has one by path. It serves SSE on a path that ends in /sse.
 */
export async function looseServer({
	responses = {},
	routes = {},
	sse = { endpoint: '/messages', postPath: '/messages' },
} = {}) {
	const requests = [];
	let stream;

	async function replyTo(message) {
		const given = responses[message.method];
		const reply =
			(typeof given === 'function' ? await given(message) : given) ?? usualReply(message);
		const { body = '' } = reply;
		if (Buffer.isBuffer(body)) return reply;
		const text = typeof body === 'string' ? body : JSON.stringify(body);
		return { ...reply, body: text.replaceAll('"$ID"', JSON.stringify(message.id)) };
	}

	const server = await httpServer(async (request, response) => {
		const [path] = request.url.split('?');
		const message = request.method === 'POST' ? await json(request) : { method: request.method };
		requests.push({ ...message, path, headers: request.headers });
		const send = ({ status = 200, headers = {}, body = '' }) => {
			const own = JSON.parse(JSON.stringify(headers).replaceAll('$HOST', request.headers.host));
			response.writeHead(status, { 'content-type': 'application/json', ...own }).end(body);
		};
		if (routes[path]) return send(routes[path]);
		if (request.method === 'GET' && path.endsWith('/sse')) {
			stream = response.writeHead(200, { 'content-type': 'text/event-stream' });
			return stream.write(`event: endpoint\ndata: ${sse.endpoint}\n\n`);
		}
		if (path === sse.postPath) {
			send({ status: 202 });
			return stream.write(`data: ${(await replyTo(message)).body}\n\n`);
		}
		if (path !== '/mcp') return send({ status: 404, body: 'Not Found' });
		const isServed = request.method === 'POST' || responses[request.method];
		return send(isServed ? await replyTo(message) : { status: 405 });
	});

	new WebSocketServer({ server: server.server }).on('connection', (socket, { headers }) =>
		socket.on('message', async (data) => {
			const message = JSON.parse(data);
			requests.push({ ...message, headers });
			const { body, close } = await replyTo(message);
			if (close) socket.close(...close);
			else if (body) socket.send(body);
		}),
	);

	const urls = {
		streamableHttp: `${server.url}/mcp`,
		sse: `${server.url}/sse`,
		websocket: server.url.replace('http', 'ws'),
	};
	const count = (method) => requests.filter((seen) => seen.method === method).length;
	return { ...server, urls, requests, count };
}
