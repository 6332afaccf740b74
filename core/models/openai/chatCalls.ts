import { digest, isObject, type JsonObject, omit, tryParseJson } from '../../json';

/** A call of Chat Completions, or a streamed piece of one. What is missing is empty. */
export interface ChatCall {
	id: string;
	name: string;
	args: string;
	/** What the server added, such as a signature that it wants back. */
	extras: JsonObject;
}

const OWN_FIELDS = ['index', 'id', 'type', 'function', 'name', 'arguments'];

export function textOrEmpty(value: unknown): string {
	return typeof value === 'string' ? value : '';
}

export function readCall(entry: JsonObject): ChatCall {
	const { name, arguments: args } = isObject(entry.function) ? entry.function : entry;
	const extras = Object.entries(omit(entry, OWN_FIELDS)).filter(([, value]) => value !== null);
	return {
		id: textOrEmpty(entry.id),
		name: textOrEmpty(name),
		args: typeof args === 'string' ? args : JSON.stringify(args ?? undefined) || '',
		extras: Object.fromEntries(extras),
	};
}

function isWhole(args: string): boolean {
	return args.trimEnd().endsWith('}') && isObject(tryParseJson(args));
}

function isResent(call: ChatCall, piece: ChatCall): boolean {
	return piece.args.startsWith('{') && piece.args === call.args && isWhole(call.args);
}

/** Servers leave out or repeat each of index, id and name, so no one of them can decide. */
function startsAnother(call: ChatCall, piece: ChatCall, hasIndex: boolean): boolean {
	if (!piece.name || !call.name) return false;
	const hasNewId = piece.id !== '' && piece.id !== call.id;
	if (piece.name !== call.name) return hasNewId || !hasIndex || call.args !== '';
	if (hasNewId && (!hasIndex || call.args === '')) return piece.args === '' || opens(piece);
	if (hasNewId) return isWhole(call.args);
	if (!opens(piece) || !isWhole(call.args)) return false;
	const isIdentified = hasIndex || piece.id !== '';
	return !isIdentified || (call.args !== '{}' && !isResent(call, piece));
}

function opens({ args }: ChatCall): boolean {
	return args.trimStart().startsWith('{');
}

function extend(call: ChatCall, piece: ChatCall): void {
	call.id ||= piece.id;
	if (piece.name !== call.name) call.name += piece.name;
	call.extras = { ...call.extras, ...piece.extras };
	if (isResent(call, piece) || (piece.args === '{}' && isWhole(call.args))) return;
	// Some servers open every call with empty braces, and stream the real arguments after them.
	if (call.args === '{}' && opens(piece)) call.args = piece.args;
	else call.args += piece.args;
}

function decodedOnce(args: string): string {
	const inner = args.startsWith('"') && tryParseJson(args);
	return typeof inner === 'string' ? inner : args;
}

/** Leaves out empty entries, and a call that the server sent again under the same id. */
export function distinctCalls(written: ChatCall[]): ChatCall[] {
	const calls = written
		.filter(({ name, args }) => name || args)
		.map((call) => ({ ...call, args: decodedOnce(call.args) }));
	const copies = Map.groupBy(calls, ({ id, name, args }, at) =>
		id ? digest([id, name, tryParseJson(args) ?? args]) : at,
	);
	return [...copies.values()].map(([first]) => first);
}

/** Puts the calls of a stream together from their pieces. */
export class StreamedCalls {
	readonly all: ChatCall[] = [];
	private readonly byIndex = new Map<unknown, ChatCall>();
	private readonly byId = new Map<string, ChatCall>();

	add(entry: JsonObject): void {
		const piece = readCall(entry);
		const index = entry.index ?? undefined;
		const hasIndex = index !== undefined;
		let call = hasIndex ? this.atIndex(index, piece) : (this.byId.get(piece.id) ?? this.all.at(-1));
		if (call && !startsAnother(call, piece, hasIndex)) extend(call, piece);
		else this.all.push((call = piece));
		if (hasIndex) this.byIndex.set(index, call);
		if (piece.id) this.byId.set(piece.id, call);
	}

	/** A piece without a name may count on, though it belongs to an earlier call. */
	private atIndex(index: unknown, piece: ChatCall): ChatCall | undefined {
		const known = this.byIndex.get(index);
		if (known || piece.name) return known;
		const earlier = piece.id ? this.byId.get(piece.id) : this.all.at(-1);
		return earlier && !isWhole(earlier.args) ? earlier : undefined;
	}
}
