const FENCE_LINE = /^( {0,3})(`{3,}|~{3,})(.*)/gm;

/**
 * The line that closes the fenced code in which a Markdown text ends, if it does. It has the opener's
 * indent, so it also fits code in a list.
 */
export function fenceCloser(text: string): string {
	let open: { indent: string; fence: string } | undefined;
	for (const [, indent, fence, rest] of text.matchAll(FENCE_LINE)) {
		const isSpan = fence.startsWith('`') && rest.includes('`');
		if (!open && !isSpan) open = { indent, fence };
		else if (open && fence.startsWith(open.fence) && rest.trim() === '') open = undefined;
	}
	return open ? `\n${open.indent}${open.fence}` : '';
}
