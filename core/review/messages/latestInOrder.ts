type Task = () => Promise<void>;

/**
 * Runs the tasks of each key one at a time. A task that has not started gives way to a newer one,
 * which says all that it would have. Tasks handle their own faults.
 */
export function latestInOrder(): (key: string, task: Task) => void {
	const lines = new Map<string, Task[]>();

	async function drain(key: string, line: Task[]): Promise<void> {
		for (let task = line.pop(); task; task = line.pop()) await task();
		lines.delete(key);
	}

	return (key, task) => {
		const busyLine = lines.get(key);
		if (busyLine) {
			busyLine[0] = task;
			return;
		}
		const line = [task];
		lines.set(key, line);
		void drain(key, line);
	};
}
