import { canvas, type RunningContext } from './internals/nodeContext';

/** The nodes that an item on one of this node's outputs can reach, up to and including an end. */
export function reachableFrom(
	context: RunningContext,
	output: number,
	isEnd: (name: string) => boolean,
): Set<string> {
	const { connections } = canvas(context);
	const reached = new Set(
		connections[context.getNode().name]?.main?.[output]?.map(({ node }) => node),
	);
	for (const name of reached) {
		if (isEnd(name)) continue;
		for (const connection of connections[name]?.main?.flat() ?? [])
			if (connection) reached.add(connection.node);
	}
	return reached;
}
