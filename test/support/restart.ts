import { n8n } from './n8n';

/**
 * Returns a `test` for stories that share one kill -9 and restart of the file's n8n. Each story
 * calls `await restart()` once, optionally with something to do while n8n is down.
 */
export function sharingOneRestart(whileDown = () => {}) {
	const stories = [];

	beforeAll(async () => {
		const chores = await Promise.all(stories.map((begin) => begin()));
		await n8n.main.kill();
		for (const chore of [whileDown, ...chores]) chore?.();
		await n8n.startMain();
	});

	return (name, story) => {
		const [paused, restarted] = [Promise.withResolvers(), Promise.withResolvers()];
		let ended;
		stories.push(() => {
			ended = story((chore) => {
				paused.resolve(chore);
				return restarted.promise;
			});
			// A story that fails early fails its own test, and holds up no other.
			return Promise.race([paused.promise, ended.catch(() => {})]);
		});
		test.concurrent(name, () => {
			restarted.resolve();
			return ended;
		});
	};
}
