import { existsSync } from 'node:fs';
import { Fault, findFault, messageOf } from '../fault';
import { excerpt } from '../text';

const UNREACHABLE = ['ECONNREFUSED', 'EHOSTUNREACH', 'ENETUNREACH', 'UND_ERR_CONNECT_TIMEOUT'];
const CERTIFICATE = /CERT|^UNABLE_TO_|^ERR_TLS_/;
const NOT_TLS = /^EPROTO$|^ERR_SSL_(WRONG_VERSION|PACKET_LENGTH)/;
const unsent = { hadNoEffect: true };

export function systemCodeOf(error: unknown): string {
	const { code, cause } = (error ?? {}) as { code?: unknown; cause?: unknown };
	return (cause ? systemCodeOf(cause) : '') || (typeof code === 'string' ? code : '');
}

/** A route can also be lost after a request has gone out. */
function wasConnected(error: unknown): boolean {
	const { syscall, cause } = (error ?? {}) as { syscall?: string; cause?: unknown };
	return syscall === 'read' || syscall === 'write' || (cause ? wasConnected(cause) : false);
}

function inContainer(): boolean {
	return existsSync('/.dockerenv') || existsSync('/run/.containerenv');
}

export function unreachableRemedy(url: URL, containerised = inContainer()): string {
	return containerised && /^(localhost|127\.|\[::1\])/.test(url.hostname)
		? `n8n runs in a container, where ${url.hostname} is the container itself. For a server on the Docker host use host.docker.internal, and for another container its service name.`
		: 'Check that it is running, and the host and port in the credential.';
}

/** Names only the host: the rest of a URL may hold a secret. */
export function networkFault(error: unknown, url: URL, carriesSecrets = false): Fault {
	const known = findFault(error);
	if (known) return known;
	const code = systemCodeOf(error);
	const { host } = url;
	if (code === 'ENOTFOUND' || code === 'EAI_AGAIN') {
		const remedy = "Check the URL's spelling, and that n8n's machine can resolve the name.";
		return new Fault('dns', `The DNS lookup of ${url.hostname} failed`, remedy, unsent);
	}
	if (UNREACHABLE.includes(code) && !wasConnected(error)) {
		const what = code === 'ECONNREFUSED' ? 'refused the connection' : `is unreachable (${code})`;
		return new Fault('refused', `${host} ${what}`, unreachableRemedy(url), unsent);
	}
	if (CERTIFICATE.test(code)) {
		const remedy =
			'Renew or correct the certificate. For a private CA, start n8n with NODE_EXTRA_CA_CERTS set to its PEM file.';
		return new Fault(
			'tls',
			`The TLS certificate of ${host} is not trusted (${code})`,
			remedy,
			unsent,
		);
	}
	if (NOT_TLS.test(code)) {
		const remedy = carriesSecrets
			? "That port does not speak TLS, which keeps the credential's secrets from being read on the way. Check the port, or turn on TLS at the server."
			: 'Check whether the URL should start with http:// rather than https://.';
		return new Fault('tls', `The TLS handshake with ${host} failed`, remedy, unsent);
	}
	const message = `The connection to ${host} broke (${code || excerpt(messageOf(error))})`;
	return new Fault('dropped', message, 'Check the server and any proxy in front of it.');
}
