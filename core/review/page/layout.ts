import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Html, markup } from '../html';

/** Browsers turn CRLF into LF before they hash an inline asset. */
const asset = (name: string): string =>
	readFileSync(join(__dirname, 'assets', name), 'utf8').replaceAll('\r\n', '\n');
const allowed = (source: string): string => `'sha256-${hash('sha256', source, 'base64')}'`;

const STYLE = asset('page.css');
/** Bundled from `browser/` by the build, and before the tests. */
const SCRIPT = asset('bundle.js');

export const PAGE_HEADERS = {
	'Content-Security-Policy': `default-src 'none'; style-src ${allowed(STYLE)}; script-src ${allowed(SCRIPT)}; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'`,
	'X-Frame-Options': 'DENY',
	'X-Content-Type-Options': 'nosniff',
	'X-DNS-Prefetch-Control': 'off',
	'X-Robots-Tag': 'noindex, nofollow',
	'Cache-Control': 'no-store',
	'Referrer-Policy': 'no-referrer',
};

export function page(title: string, body: Html): string {
	return markup`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark"><title>${title}</title><style>${new Html(STYLE)}</style></head>
<body><main>${body}</main><script>${new Html(SCRIPT)}</script></body></html>`.markup;
}

export function noticePage(title: string, message: string): string {
	return page(
		title,
		markup`<section class="notice" role="status"><h1>${title}</h1><p>${message}</p></section>`,
	);
}
