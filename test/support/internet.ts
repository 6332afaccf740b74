import { once } from 'node:events';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { request as httpRequest } from 'node:http';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createServer } from 'node:tls';
import { generate } from 'selfsigned';
import { kept } from './cleanUp';
import { httpServer } from './servers';

/** TLS in front of a loopback port, with a certificate that nobody trusts until told to. */
export async function tlsFront(names, portFor) {
	const altNames = [...names.map((value) => ({ type: 2, value })), { type: 7, ip: '127.0.0.1' }];
	const pems = await generate([{ name: 'commonName', value: 'Test CA' }], {
		keyType: 'ec',
		algorithm: 'sha256',
		extensions: [
			{ name: 'basicConstraints', cA: true },
			{ name: 'subjectAltName', altNames },
		],
	});
	const server = createServer({ key: pems.private, cert: pems.cert }, (socket) =>
		splice(socket, portFor(socket.servername)),
	);
	await once(server.listen(0, '127.0.0.1'), 'listening');
	const caFile = join(mkdtempSync(join(tmpdir(), 'mcp-insight-ca-')), 'ca.pem');
	writeFileSync(caFile, pems.cert);
	return kept({ port: server.address().port, caFile, close: () => void server.close() });
}

function splice(socket, port) {
	const upstream = connect(port, '127.0.0.1');
	for (const [from, to] of [
		[socket, upstream],
		[upstream, socket],
	])
		pipeline(from, to, () => {});
}

/**
 * A proxy that leads the given public host names to stand-ins on loopback, and refuses all else.
 * An n8n that is given `env` reaches them by their real addresses.
 */
export async function fakeInternet(portsByHost) {
	const front = await tlsFront(Object.keys(portsByHost), (name) => portsByHost[name]);
	const proxy = await httpServer((request, response) => {
		const { hostname, pathname } = new URL(request.url);
		if (!portsByHost[hostname]) return response.writeHead(502).end();
		const forwarded = httpRequest({
			host: '127.0.0.1',
			port: portsByHost[hostname],
			path: pathname,
			method: request.method,
			headers: request.headers,
		});
		request
			.pipe(forwarded)
			.on('response', (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)))
			.on('error', () => response.destroy());
	});
	proxy.server.on('connect', (request, socket) => {
		const [host, port] = request.url.split(':');
		if (!portsByHost[host]) return socket.end('HTTP/1.1 502 Bad Gateway\r\n\r\n');
		socket.write('HTTP/1.1 200 Connection Established\r\n\r\n');
		splice(socket, port === '443' ? front.port : portsByHost[host]);
	});
	return {
		env: { HTTP_PROXY: proxy.url, HTTPS_PROXY: proxy.url, NODE_EXTRA_CA_CERTS: front.caFile },
	};
}
