const project = (name) => ({
	displayName: name,
	roots: [`<rootDir>/test/${name}`],
	transform: { '\\.ts$': '<rootDir>/test/support/transform.js' },
	setupFilesAfterEnv: ['<rootDir>/test/support/cleanUp.ts'],
});

module.exports = {
	globalSetup: '<rootDir>/scripts/bundleAssets.js',
	projects: [
		project('unit'),
		{ ...project('e2e'), globalSetup: '<rootDir>/test/support/globalSetup.mjs' },
	],
	// Most of an end-to-end test is waiting, some of it for n8n's once-a-minute timer.
	testTimeout: 600_000,
	testSequencer: '<rootDir>/test/support/sequencer.js',
	maxWorkers: 2,
	maxConcurrency: 8,
};
