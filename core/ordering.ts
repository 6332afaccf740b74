import pLimit from 'p-limit';

/** Runs tasks in order. Neighbours that may overlap run together, up to the concurrency. */
export async function runInOrder<Task>(
	tasks: Task[],
	{ mayOverlap, concurrency }: { mayOverlap(task: Task): boolean; concurrency: number },
	run: (task: Task) => Promise<void>,
): Promise<void> {
	const groups: Task[][] = [];
	let previousOverlaps = false;
	for (const task of tasks) {
		const overlaps = mayOverlap(task);
		if (overlaps && previousOverlaps) groups[groups.length - 1].push(task);
		else groups.push([task]);
		previousOverlaps = overlaps;
	}
	for (const group of groups) {
		await (group.length === 1
			? run(group[0])
			: pLimit(concurrency).map(group, (task) => run(task)));
	}
}
