import { Fault } from '../fault';
import { splitList } from '../text';

interface HostPattern {
	hostname: string;
	subdomains: boolean;
	port?: string;
}

const withoutFinalDot = (hostname: string): string => hostname.replace(/\.$/, '');

function readPattern(entry: string, source: string): HostPattern {
	const [authority] = entry.replace(/^\w+:\/\//, '').split('/');
	const url = URL.parse(`http://${authority.replace(/^\*\./, '')}`);
	if (!url || url.username || url.hostname.includes('*')) {
		const remedy =
			'List hosts with commas, such as mcp.example.com, *.example.org, localhost:8080.';
		throw new Fault('setup', `"${entry}" in ${source} is not a host`, remedy);
	}
	return {
		hostname: withoutFinalDot(url.hostname),
		subdomains: authority.startsWith('*.'),
		port: /:(\d+)$/.exec(authority)?.[1],
	};
}

function matches(pattern: HostPattern, url: URL): boolean {
	const port = url.port || (['https:', 'wss:'].includes(url.protocol) ? '443' : '80');
	if (pattern.port && pattern.port !== port) return false;
	const hostname = withoutFinalDot(url.hostname);
	return pattern.subdomains
		? hostname.endsWith(`.${pattern.hostname}`)
		: hostname === pattern.hostname;
}

/** A check that refuses every host not on the list. A blank list restricts nothing. */
export function allowList(list: string, source: string): (url: URL) => void {
	const entries = splitList(list.replace(/[ \t]+/g, ','));
	if (entries.length === 0 || entries.includes('*')) return () => {};
	const patterns = entries.map((entry) => readPattern(entry, source));
	return (url) => {
		if (patterns.some((pattern) => matches(pattern, url))) return;
		const remedy = `Use an allowed host (${entries.join(', ')}), or add this one there.`;
		throw new Fault('policy', `${url.host} is not allowed by ${source}`, remedy, {
			hadNoEffect: true,
		});
	};
}
