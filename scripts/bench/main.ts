import { execFileSync } from 'node:child_process';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import manifest from '../../package.json';
import type { Installation, N8n } from '../n8n/instance';
import { canRunQueue, startQueue } from '../n8n/queue';
import { startTemporaryN8n } from '../n8n/temporary';
import { measure, median, type Sample, type Work } from './rig';
import { REFERENCE } from './catalogs';
import { type Comparison, COMPARISONS } from './comparisons';
import { type Growth, GROWTHS } from './growths';
import { ourAgent } from './sides';

const row = (...cells: Array<string | number>): void =>
	console.log(
		`| ${cells.map((cell) => (typeof cell === 'number' ? Math.round(cell).toLocaleString('en-US') : cell)).join(' | ')} |`,
	);

function heading(...titles: string[]): void {
	console.log();
	row(...titles);
	row(...titles.map(() => '---'));
}

function checked(sample: Sample, { items }: Work): Sample {
	if (sample.right === items) return sample;
	throw new Error(`Only ${sample.right} of our ${items} answers were right`);
}

async function compare(
	n8n: N8n,
	{ name, work, figure, ours, rivals, sampling }: Comparison,
): Promise<void> {
	const unit = /Bytes|Tokens/.exec(figure)?.[0].toLowerCase() ?? 'ms';
	if (work.catalogs && !REFERENCE) return row(name, 'Skipped without MCP_INSIGHT_REFERENCE');
	const print = (label: string, side: string, sample: Sample, verdict: string): void => {
		const { cpuMs, modelRequests, mcpRequests, handshakes, lists, mails, right } = sample;
		const value = `${Math.round(sample[figure]).toLocaleString('en-US')} ${unit}`;
		row(
			label,
			side,
			value,
			cpuMs,
			modelRequests,
			`${mcpRequests} (${handshakes}, ${lists})`,
			mails,
			`${right}/${work.items}`,
			verdict,
		);
	};
	const own = checked(await measure(n8n, work, ours, sampling), work);
	print(name, 'Ours', own, '');
	for (const rival of rivals) {
		const theirs = await measure(n8n, work, rival.side, rival.sampling ?? sampling);
		const ratio = theirs[figure] / own[figure];
		print(
			'',
			rival.name,
			theirs,
			`**${ratio.toFixed(1)}×** (${rival.target}×${ratio < rival.target ? ', missed' : ''})`,
		);
	}
}

async function grow(n8n: N8n, { name, size, work, side, modern }: Growth): Promise<void> {
	// A heap that earlier work has grown would hide the memory that this work needs.
	await n8n.main.kill();
	await n8n.startMain();
	const at = async (amount: number, warmUps: number): Promise<Sample> =>
		checked(await measure(n8n, work(amount), side, { runs: 1, warmUps, modern }), work(amount));
	const [usual, tenfold] = [await at(size, 2), await at(size * 10, 0)];
	row(
		name,
		size,
		usual.ms,
		usual.storedBytes / 1_000,
		usual.mails,
		tenfold.ms,
		tenfold.storedBytes / 1_000,
		tenfold.mails,
		tenfold.memoryMb,
	);
}

async function costInQueueMode(installation: Installation): Promise<void> {
	const { n8n, close } = await startQueue(installation);
	const work = { items: 1, turns: 20 };
	const sampling = { runs: 3, warmUps: 2, clickPauseMs: 250 };
	const { cpuMs, clickMs, storedBytes } = checked(
		await measure(n8n, work, ourAgent({ approves: true }), sampling),
		work,
	);
	await close();
	heading('Queue mode', 'CPU ms, main and workers', 'Click to call, ms', 'Stored bytes');
	row('One approval', cpuMs / work.turns, clickMs, storedBytes / work.turns);
}

/** What n8n does with the package when it starts, by which time it has loaded n8n-workflow. */
function loadTimeMs(): number {
	const files = JSON.stringify([...manifest.n8n.nodes, ...manifest.n8n.credentials]);
	const script = `require('n8n-workflow'); const start = performance.now();
		for (const file of ${files}) for (const Type of Object.values(require('./' + file))) new Type();
		console.log(performance.now() - start)`;
	return median(
		[1, 2, 3, 4, 5].map(() =>
			parseFloat(execFileSync(process.execPath, ['-e', script], { encoding: 'utf8' })),
		),
	);
}

async function main(): Promise<void> {
	const { values } = parseArgs({ options: { only: { type: 'string', default: '' } } });
	const isWanted = ({ name }: { name: string }): boolean => new RegExp(values.only, 'i').test(name);
	const n8n = await startTemporaryN8n();
	console.log(
		`${cpus().length} cores of ${cpus()[0].model}, Node ${process.version}. Loading the package: ${loadTimeMs().toFixed(0)} ms.`,
	);
	heading(
		'Work',
		'Node',
		'Figure',
		'CPU ms',
		'Model requests',
		'MCP requests (handshakes, lists)',
		'Mails',
		'Right',
		'Ratio (target)',
	);
	for (const comparison of COMPARISONS.filter(isWanted)) await compare(n8n, comparison);
	heading(
		'What grows',
		'Usual size',
		'ms',
		'Stored KB',
		'Mails',
		'ms at 10×',
		'Stored KB at 10×',
		'Mails at 10×',
		'Added MB at 10×',
	);
	for (const growth of GROWTHS.filter(isWanted)) await grow(n8n, growth);
	if (canRunQueue && isWanted({ name: 'Queue mode' })) await costInQueueMode(n8n.installation);
}

main().then(
	() => process.exit(0),
	(error: Error) => {
		console.error(error);
		process.exit(1);
	},
);
