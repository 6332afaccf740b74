const { rm } = require('node:fs/promises');
const { dest, series, src } = require('gulp');
const bundlePageScript = require('./scripts/bundlePageScript');

exports.clean = () => rm('dist', { recursive: true, force: true });

const copyAssets = () =>
	src(['icons/*.svg', 'core/review/page/assets/*'], { base: '.' }).pipe(dest('dist'));

exports.assets = series(bundlePageScript, copyAssets);
