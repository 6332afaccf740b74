/** Splits tasks into groups that run one after another. Neighbours that may overlap share a group. */
export function groupsInOrder<Task>(tasks: Task[], mayOverlap: (task: Task) => boolean): Task[][] {
	const groups: Task[][] = [];
	let previousOverlaps = false;
	for (const task of tasks) {
		const overlaps = mayOverlap(task);
		if (overlaps && previousOverlaps) groups[groups.length - 1].push(task);
		else groups.push([task]);
		previousOverlaps = overlaps;
	}
	return groups;
}
