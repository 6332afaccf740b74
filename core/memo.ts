interface Store<Key, Value> {
	has(key: Key): boolean;
	get(key: Key): Value | undefined;
	set(key: Key, value: Value): unknown;
}

/** The stored value for a key, made on first use. */
export function memo<Key, Value>(store: Store<Key, Value>, key: Key, make: () => Value): Value {
	if (!store.has(key)) store.set(key, make());
	return store.get(key) as Value;
}

export function lazy<Value>(make: () => Value): () => Value {
	let made: { value: Value } | undefined;
	return () => (made ??= { value: make() }).value;
}
