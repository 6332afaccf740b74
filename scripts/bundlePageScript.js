const { join } = require('node:path');
const { build } = require('esbuild');

/** Makes the review page's script into the one file that the page inlines. */
module.exports = async function bundlePageScript() {
	await build({
		absWorkingDir: join(__dirname, '../core/review/page'),
		entryPoints: ['browser/main.ts'],
		outfile: 'assets/bundle.js',
		bundle: true,
		minify: true,
		target: 'es2020',
	});
};
