const { rm } = require('node:fs/promises');
const { dest, series, src } = require('gulp');
const bundleAssets = require('./scripts/bundleAssets');

exports.clean = () => rm('dist', { recursive: true, force: true });

const copyAssets = () =>
	src(['icons/*.svg', 'core/review/page/assets/*', 'core/report/assets/*'], {
		base: '.',
		encoding: false,
	}).pipe(dest('dist'));

exports.assets = series(bundleAssets, copyAssets);
