import { readFile } from 'node:fs/promises';
import { parentPort } from 'node:worker_threads';
import { initWasm, Resvg } from '@resvg/resvg-wasm';
import { lazy } from '../../memo';
import type { ChartData } from '../chart';
import { valuesOf } from '../chartKinds';
import type { Drawing, DrawingJob } from '../chartThread';
import { unfoundValues } from '../numbers/unfoundValues';
import { chartSvg } from './chartSvg';
import { FONT_FILE, missingCharacters } from './font';

/** Sharp on a phone's screen, and no wider than a desktop's chat. */
const ZOOM = 1.5;

const loadRenderer = lazy(async () =>
	initWasm(await readFile(require.resolve('@resvg/resvg-wasm/index_bg.wasm'))),
);

function textOf({ title, xTitle, yTitle, labels, datasets }: ChartData): string {
	return [title, xTitle, yTitle, ...labels, ...datasets.map(({ label }) => label)].join(' ');
}

async function draw({ chart, evidence }: DrawingJob): Promise<Drawing> {
	const values = unfoundValues(valuesOf(chart), evidence);
	if (values.length > 0) return { kind: 'unfoundValues', values };
	const characters = missingCharacters(textOf(chart));
	if (characters.length > 0) return { kind: 'missingCharacters', characters };
	await loadRenderer();
	const image = new Resvg(chartSvg(chart), {
		background: 'white',
		fitTo: { mode: 'zoom', value: ZOOM },
		font: { fontBuffers: [FONT_FILE] },
	});
	const rendered = image.render();
	const png = Buffer.from(rendered.asPng()).toString('base64');
	rendered.free();
	image.free();
	return { kind: 'drawn', png };
}

parentPort?.on('message', async (job: DrawingJob) => parentPort?.postMessage(await draw(job)));
