import { createRequire } from 'node:module';
import type * as Re2 from 're2js';
import { LIMITS } from '../limits';
import { lazy } from '../memo';

/** Checks are synchronous, so this cannot be an `import()`. */
const re2 = lazy((): typeof Re2 => createRequire(__filename)('re2js'));

const ESCAPE = /\\(?:[pP]\{[\w=]{1,80}\}|[^])/g;
const PROPERTY = /^\\[pP]\{/;

function parses(source: string): boolean {
	try {
		return Boolean(new RegExp(source, 'u'));
	} catch {
		return false;
	}
}

/** Whether JavaScript takes this as a regular expression, which is not compiled to find out. */
export function isPattern(source: string): boolean {
	if (source.length > LIMITS.patternCharacters) return false;
	// Each Unicode property is slow to parse, and parsing cannot be interrupted.
	const properties = new Set<string>();
	const plain = source.replace(ESCAPE, (escape) => {
		if (!PROPERTY.test(escape)) return escape;
		properties.add(escape);
		return '\\d';
	});
	return parses(plain) && [...properties].every(parses);
}

/** Without these, a pattern and a text match in the same way with and without the `u` flag. */
const NEEDS_UNICODE = /\\[pP]|\\u[{dD]|\(\?[ims-]/;
const SURROGATE = /[\uD800-\uDFFF]/;

/**
 * V8's matching can be interrupted, but its compiling cannot, and each choice in a pattern can
 * double that time. With the `u` flag, every `.` and `\S` is several choices.
 */
function compilesQuickly(source: string): boolean {
	if (source.length > 500 || NEEDS_UNICODE.test(source) || SURROGATE.test(source)) return false;
	const outline = source.replace(ESCAPE, 'x').replace(/\[[^\]]*\]|\(\?/g, 'x');
	return (outline.match(/[|?*+{]/g) ?? []).length <= 14;
}

interface Matcher {
	/** At most how many steps a character takes. */
	steps: number;
	test?(text: string): boolean | undefined;
}

function matcherFor(source: string): Matcher {
	if (!isPattern(source)) return { steps: 0 };
	const { RE2JS } = re2();
	try {
		// Only a RegExp has its `.` translated, and that is slow to make from many properties.
		const withDots = source.replace(/\\[^]|\[(?:\\[^]|[^\\\]])*\]|\./g, (part) =>
			part === '.' ? '[^\\n\\r\\u2028\\u2029]' : part,
		);
		const linear = RE2JS.compile(RE2JS.translateRegExp(withDots));
		return { steps: linear.programSize(), test: (text) => linear.test(text) };
	} catch {
		// RE2 has no lookarounds, backreferences or counts above 1,000.
		if (!compilesQuickly(source)) return { steps: 0 };
		const backtracking = new RegExp(source);
		return {
			steps: Infinity,
			test: (text) => (SURROGATE.test(text) ? undefined : backtracking.test(text)),
		};
	}
}

/** A schema's regular expression. Make it outside a time limit, and first use it within one. */
export class Pattern {
	private matcher?: Matcher;
	/** Stays true when a match is stopped by a time limit. */
	isMatching = false;

	constructor(readonly source: string) {
		re2();
	}

	get steps(): number {
		return this.matcher?.steps ?? Infinity;
	}

	compile(): Matcher {
		this.matcher ??= matcherFor(this.source);
		return this.matcher;
	}

	/** Nothing, for a match that cannot be run safely and is left for the server to check. */
	matches(text: string): boolean | undefined {
		// A matcher that was stopped may have left its tables half written.
		if (this.isMatching) this.matcher = undefined;
		this.isMatching = true;
		const result = this.compile().test?.(text);
		this.isMatching = false;
		return result;
	}
}
