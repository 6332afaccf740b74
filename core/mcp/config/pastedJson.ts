import { getNodeValue, type ParseError, parseTree, printParseErrorCode, visit } from 'jsonc-parser';
import { Fault } from '../../fault';
import { LIMITS, MEGABYTE } from '../../limits';
import { withoutCodeFence } from '../../text';

const STARTS_AS_FRAGMENT = /^(\s|\/\/.*\n|\/\*(?:[^*]|\*(?!\/))*\*\/)*"/;

/** Says where the mistake is but never quotes it, since the text may hold a token. */
function syntaxFault(text: string, { error, offset }: ParseError): Fault {
	const lines = text.slice(0, offset).split('\n');
	const what = printParseErrorCode(error)
		.replace(/\B[A-Z]/g, ' $&')
		.toLowerCase();
	const where = `line ${lines.length}, column ${lines[lines.length - 1].length + 1}`;
	const remedy = /[“”‘’']/.test(text.charAt(offset))
		? 'Replace its curly or single quotes with straight double quotes (").'
		: 'Paste the whole block again, with all its braces. Comments and trailing commas are fine.';
	return new Fault('setup', `The JSON configuration is invalid: ${what} at ${where}`, remedy);
}

/** The parser recurses, and would overflow the stack. */
function assertShallow(text: string): void {
	let depth = 0;
	const open = (): void => {
		if (++depth <= LIMITS.schemaDepth) return;
		const message = `The JSON configuration is invalid: it is nested deeper than ${LIMITS.schemaDepth} levels`;
		throw new Fault('limit', message, "Paste the server's configuration again.");
	};
	const close = (): void => void depth--;
	visit(text, { onObjectBegin: open, onArrayBegin: open, onObjectEnd: close, onArrayEnd: close });
}

/** Reads JSON as it is copied from READMEs and editors: fenced, commented, or a bare fragment. */
export function parsePastedJson(pasted: string): unknown {
	if (Buffer.byteLength(pasted) > LIMITS.configurationBytes) {
		const message = `The JSON configuration is over the limit of ${LIMITS.configurationBytes / MEGABYTE} MB`;
		throw new Fault('limit', message, 'Paste only the entries of the servers that you need.');
	}
	// Web pages indent with no-break spaces.
	const bare = withoutCodeFence(pasted).replaceAll('\u00a0', ' ').replace(/\r\n?/g, '\n');
	if (!bare.trim()) {
		const remedy = "Paste the server's configuration, or turn off Use JSON Configuration.";
		throw new Fault('setup', 'The JSON configuration is empty', remedy);
	}
	const text = STARTS_AS_FRAGMENT.test(bare) ? `{${bare}\n}` : bare;
	assertShallow(text);
	const errors: ParseError[] = [];
	const tree = parseTree(text, errors, { allowTrailingComma: true });
	if (errors.length > 0) throw syntaxFault(text, errors[0]);
	return tree && getNodeValue(tree);
}
