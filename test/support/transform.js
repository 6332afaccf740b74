const { transformSync } = require('esbuild');

/** Jest's transformer. TypeScript 7 has no compiler API for ts-jest to call. */
exports.process = (source, sourcefile) =>
	transformSync(source, {
		sourcefile,
		loader: 'ts',
		format: 'cjs',
		sourcemap: true,
		// As in the build, `import()` becomes `require()`.
		supported: { 'dynamic-import': false },
	});
