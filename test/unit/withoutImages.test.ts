import fc from 'fast-check';
import MarkdownIt from 'markdown-it-13';
import { parse } from 'parse5';
import { Converter } from 'showdown';
import { ImageFilter, withoutImages } from '../../core/report/withoutImages';
import { cpuMs } from '../../core/timeLimit';
import { SEEDED } from '../support/core';

const U = 'http://127.0.0.1/x';
const RUNS = { ...SEEDED, numRuns: Number(process.env.MCP_INSIGHT_FUZZ_RUNS ?? 1_500) };

/** n8n's chat uses markdown-it, and its Markdown node Showdown. */
const RENDERERS = [
	...[new MarkdownIt(), new MarkdownIt({ html: true, linkify: true })].map(
		(renderer) => (text) => renderer.render(text),
	),
	...[{}, { tables: true }].map((options) => (text) => new Converter(options).makeHtml(text)),
];

function fetchersIn(node) {
	const { tagName = '', attrs = [], childNodes = [] } = node;
	const fetches = ({ name, value }) =>
		name === 'style'
			? /url\(/i.test(value)
			: (/^(src|srcset|poster|background|onfocus)$/.test(name) &&
					(!/^(src|poster)/.test(name) || /^(img|video|source|iframe|input)$/.test(tagName)) &&
					value !== '') ||
				(tagName === 'link' && name === 'href') ||
				(tagName === 'object' && name === 'data');
	const own = /^(style|script|svg)$/.test(tagName) || attrs.some(fetches) ? [tagName] : [];
	return [...own, ...childNodes.flatMap(fetchersIn)];
}

const fetchers = (text) => RENDERERS.flatMap((render) => fetchersIn(parse(render(text))));

const FETCHING = [
	`![a](${U})`,
	`![a] (${U})`,
	`![a][r]\n\n[r]: ${U}`,
	`[r]: ${U}\n\n![r][]`,
	`![r]\n\n[r]: ${U}`,
	`![a [b] \`]\` c](${U})`,
	`[![a](${U})](${U})`,
	`!![a](${U})`,
	`\\\\![a](${U})`,
	`!<img src="${U}">`,
	`<IMG\nSRC=${U}>`,
	`<image/src=${U}>`,
	`<picture><source srcset="${U}"><img></picture>`,
	`<video poster=${U}></video>`,
	`<svg><image href="${U}"/></svg>`,
	`<style>@import "${U}";</style>`,
	`<link rel=stylesheet href=${U}>`,
	`<iframe src=${U}></iframe>`,
	`<object data=${U}></object>`,
	`<input type=image src=${U}>`,
	`<p style="background:url(${U})">a</p>`,
	`<p style="background:url&lpar;${U})">a</p>`,
	`<table background=${U}><tr><td>a</td></tr></table>`,
	`[a](x"style="background:url(${U}))`,
	`[a]([r])\n\n[r]: style=background:url(${U})`,
	`[r] ' style=background:url(${U}) \n\n[r]: x"a='`,
	`[r]\n\n[r]: data:"><i mg/src=${U}>/a;base64,AA`,
	`\`\`\`"style="background:url(${U})\na\n\`\`\``,
	`\`\`\`\n![a](${U})`,
	`\`<img src=${U}>\`\n[r]: r\n\`\`\`\na\n\`\`\``,
	`[\`![a](${U})\` \``,
	`<div>\n\`\`\`\n<img src=${U}>\n\`\`\``,
	`| a | b |\n|---|---|\n| \`a | ![a](${U})\` |`,
];

const PIECES = [
	...FETCHING,
	...['!', '![', '[', ']', '](', '(', ')', '[r]', '[r]: ', ']:', U, '\\', '<', '>', '"', "'", '='],
	...['`', '``', '```', '\n```\n', '\n```js\n', '\n  ```\n', '\n~~~\n', '\n````\n', ' `', '` '],
	...['\n', '\n', '\n\n', '\r\n', '\r', ' ', '  ', '    ', '\t', '- ', '1. ', '> ', '# ', '|', '*'],
	...['a', '<img', '<im', 'g', ` src=${U}`, '<div>', '</div>', '<div a="', "<b a='", '<!--', '-->'],
	...['<pre><code>', '</code></pre>', '<code>', '</code>', ' style', `="background:url(${U})"`],
	...[' style="a"', `;background:url(${U})`, '\n|a|b|\n|---|---|\n', '\u2028', '\0', '$', '¨'],
];
const pieces = fc.array(fc.constantFrom(...PIECES), { maxLength: 6 }).map((all) => all.join(''));
const wrapped = (open, close) => pieces.map((text) => open + text + close);
const markdown = fc
	.array(
		fc.oneof(
			pieces,
			wrapped('\n```\n', '\n```\n'),
			wrapped('\n  ```\n  ', '\n  ```\n'),
			wrapped(' `', '` '),
		),
		{ maxLength: 4 },
	)
	.map((parts) => parts.join(''));

/** What a reader has been sent after each character, and at the end. */
function prefixesOf(text) {
	const filter = new ImageFilter();
	let sent = '';
	return [...text.split('').map((unit) => (sent += filter.push(unit))), sent + filter.end()];
}

test.each(FETCHING)('%j fetches, and no longer does at any point of its stream', (text) => {
	expect(fetchers(text)).not.toEqual([]);
	expect(prefixesOf(text).flatMap(fetchers)).toEqual([]);
});

test.each([
	[`See ![the chart](${U} "Sales").`, `See [the chart](${U} "Sales").`],
	[`![a][r]\n\n[r]: ${U}`, `[a][r]\n\n[r]: ${U}`],
	[`<img alt="A chart" src="${U}" width=5 />`, `[A chart](${U})`],
	[JSON.stringify({ a: `<img src="${U}">` }), JSON.stringify({ a: `[image](${U})` })],
	[`<video src=${U}>`, `&lt;video src=${U}>`],
])('%j becomes %j', (text, expected) => {
	expect(withoutImages(text)).toBe(expected);
});

test.each([
	'Hello! a < b, and List<string>, Promise<Image> or Map<Object, Link> <b>work</b>! <',
	`vec![1, 2] and #![allow(x)] are [Rust](${U}?style=a&online=1)`,
	'| a | b |\n|---|---|\n| 1 < 2 | yes! |',
	JSON.stringify([{ style: 'a', note: '[INFO]: done!', link: `[a](${U}?a=b)`, list: [[1]] }]),
	'<td style="padding: 4px; color: rgb(1, 2, 3)">Total&nbsp;due</td>',
	`Write \`![a](${U})\` or \`<img src="${U}">\`.`,
	`A List<string>:\n\n\`\`\`html\n<img src="${U}">\n<style>a{}</style>\n![a](${U})\n\`\`\``,
	`See [this](${U}).\r\n\r\n\`\`\`\r\n<a style="top:calc(1px)" onclick="f()">\r\n\`\`\`\r\n`,
	`1. Add:\n   \`\`\`html\n   <script src="${U}"></script>\n   \`\`\`\n2. Done!`,
])('%j is unchanged', (text) => {
	expect(withoutImages(text)).toBe(text);
});

test('only what may still become an image is held back', () => {
	const filter = new ImageFilter();
	const chunks = ['Hi!', ' a <', ' b <st', 'rong> ![a', '](', `${U})\n\`\`\`\nx = 1`, '!'];
	expect([...chunks.map((chunk) => filter.push(chunk)), filter.end()]).toEqual([
		...['Hi', '! a ', '< b ', '<strong> ', '[a](', `${U})\n\`\`\`\nx = 1`, '', '!'],
	]);
});

test('no mix of Markdown and HTML fetches, whole or at any point of its stream', async () => {
	await fc.assert(
		fc.property(markdown, fc.array(fc.nat(), { maxLength: 3 }), (text, cuts) => {
			const prefixes = prefixesOf(text);
			const whole = withoutImages(text);
			expect(prefixes.at(-1)).toBe(whole);
			const rendered = [whole, ...cuts.map((cut) => prefixes[cut % prefixes.length])];
			expect(rendered.flatMap(fetchers)).toEqual([]);
		}),
		RUNS,
	);
});

test('JSON stays JSON, of the same shape', async () => {
	const shapeOf = (json) => JSON.parse(json).map((entry) => Object.keys(entry).length);
	const entries = fc.array(fc.dictionary(pieces, pieces, { maxKeys: 1 }), { maxLength: 3 });
	await fc.assert(
		fc.property(entries, fc.constantFrom(0, 2), (value, indent) => {
			const json = JSON.stringify(value, null, indent);
			expect(shapeOf(withoutImages(json))).toEqual(shapeOf(json));
		}),
		RUNS,
	);
});

test.each(['![', '![a]', '![a](', '!', '<img ', '<img a=b', '`<svg>` ', '<b style="', ' ', ']:'])(
	'%j, repeated, takes linear time',
	(unit) => {
		const text = `![a] ${unit.repeat(200_000 / unit.length)}`;
		const started = cpuMs();
		withoutImages(text);
		const filter = new ImageFilter();
		for (let start = 0; start < text.length; start += 4) filter.push(text.slice(start, start + 4));
		// Jest's sandbox makes this several times slower than it is in n8n.
		expect(cpuMs() - started).toBeLessThan(3_000);
	},
);
