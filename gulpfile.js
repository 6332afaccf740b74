const { rm } = require('node:fs/promises');
const { dest, src } = require('gulp');

exports.clean = () => rm('dist', { recursive: true, force: true });

exports.assets = () =>
	src(['icons/*.svg', 'core/review/page/assets/*'], { base: '.' }).pipe(dest('dist'));
