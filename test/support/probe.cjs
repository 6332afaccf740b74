// Loaded into n8n, where it writes down what is alive whenever it gets SIGUSR2.
const { renameSync, writeFileSync } = require('node:fs');
const { queryObjects } = require('node:v8');

const count = (type) => queryObjects(type, { format: 'count' });
const ours = (file, name) =>
	Object.values(require.cache).find(({ id }) => id.endsWith(`mcp-insight/dist/core/${file}.js`))
		.exports[name];

process.on('SIGUSR2', () => {
	const alive = {
		sessions: count(ours('mcp/session', 'Session')),
		slots: count(ours('mcp/sessionSlot', 'SessionSlot')),
		toolboxes: count(ours('tools/toolbox', 'Toolbox')),
		timers: count(setTimeout(() => {}).constructor),
		heapMb: process.memoryUsage().heapUsed / 2 ** 20,
	};
	writeFileSync('alive.draft', JSON.stringify(alive));
	renameSync('alive.draft', 'alive.json');
});
