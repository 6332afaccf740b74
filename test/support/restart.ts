import { N8N_TIMER_DELAY_MS } from '../../nodes/WaitForApproval/alarm';
import { n8n, sql } from './n8n';

/** While n8n is down: brings its own timer for an execution forward to when that is really due. */
export function skipTimerDelay(id) {
	sql(
		"UPDATE execution_entity SET waitTill = strftime('%Y-%m-%d %H:%M:%f', waitTill, ?) WHERE id = ?",
		`-${N8N_TIMER_DELAY_MS / 1000} seconds`,
		id,
	);
}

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
