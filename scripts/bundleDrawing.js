const { copyFile, readFile, writeFile } = require('node:fs/promises');
const { join } = require('node:path');
const { build } = require('esbuild');

const root = join(__dirname, '..');
const assets = join(root, 'core/report/assets');

const LICENCES = [
	'chart.js/LICENSE.md',
	'@kurkle/color/LICENSE',
	'opentype.js/LICENSE',
	'dejavu-fonts-ttf/LICENSE',
];

/** Makes the thread that draws charts into one file, beside its font: 1 MB in place of 23 MB of packages. */
module.exports = async function bundleDrawing() {
	await build({
		absWorkingDir: root,
		entryPoints: ['core/report/drawing/main.ts'],
		outfile: join(assets, 'drawing.js'),
		bundle: true,
		minify: true,
		platform: 'node',
		external: ['@resvg/resvg-wasm'],
	});
	/** @param {string} file */
	const installed = (file) => join(root, 'node_modules', file);
	await copyFile(installed('dejavu-fonts-ttf/ttf/DejaVuSans.ttf'), join(assets, 'DejaVuSans.ttf'));
	const licences = await Promise.all(
		LICENCES.map(async (file) => `${file}\n\n${await readFile(installed(file), 'utf8')}`),
	);
	await writeFile(join(assets, 'licences.txt'), licences.join('\n\n'));
};
