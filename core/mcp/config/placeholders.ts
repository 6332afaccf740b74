import { Fault } from '../../fault';
import { mapStrings } from '../../json';
import { listSome, shorten } from '../../text';
import { assertServerFits } from './size';

const PLACEHOLDER = new RegExp(
	[
		String.raw`\$\{\{?\s*(?<braced>[^{}\s][^{}]{0,200})\}\}?`,
		String.raw`\{\{\s*(?<doubled>[\w.:-]{1,100})\s*\}\}`,
		String.raw`\{(?<single>env:\w{1,100}|[A-Z][A-Z\d_]{2,100})\}`,
		String.raw`<(?<angled>[A-Za-z][\w -]{1,100})>`,
		String.raw`(?<![^\s=:/])\$(?<bare>[A-Z][A-Z\d_]{2,100})(?![^\s&/])`,
		String.raw`(?<![^\s=:/])(?<yours>(?:YOUR|your)[_-](?:[\w-]{0,100}(?:KEY|key|TOKEN|token|SECRET|secret|PAT|HERE|here)))(?![^\s&/])`,
	].join('|'),
	'g',
);

/** `${env:API_KEY}`, `${input:api-key}` and `<api key>` all mean the variable API_KEY. */
function variableKey(name: string): string {
	return name
		.trim()
		.replace(/^[$<{]+|(?<![>}])[>}]+$/g, '')
		.replace(/^(env|input|secrets|user_config)[:.]/i, '')
		.replace(/[\s-]/g, '_')
		.toLowerCase();
}

function byKey(variables: Record<string, string>): Map<string, string> {
	return new Map(
		Object.entries(variables).map(([name, value]) => [variableKey(name), value.trim()]),
	);
}

function fill<Value>(
	value: Value,
	variables: Record<string, string>,
): { filled: Value; unfilled: string[] } {
	const known = byKey(variables);
	const unfilled = new Set<string>();
	// Counted as it grows, since a long value may be filled in many times.
	let size = JSON.stringify(value).length;
	assertServerFits(size);
	const valueOf = (placeholder: string, ...groups: unknown[]): string => {
		const written = String(groups.find((group) => typeof group === 'string'));
		const [name, fallback] = written.split(':-');
		const found = known.get(variableKey(name)) || fallback;
		if (found === undefined) unfilled.add(shorten(name.trim(), 100));
		const text = found ?? placeholder;
		size += text.length - placeholder.length;
		assertServerFits(size);
		return text;
	};
	const filled = mapStrings(value, (text) => text.replace(PLACEHOLDER, valueOf));
	return { filled, unfilled: [...unfilled] };
}

/** Fills the placeholders that the variables cover, and leaves the others as they are. */
export function fillKnownPlaceholders<Value>(
	value: Value,
	variables: Record<string, string>,
): Value {
	return fill(value, variables).filled;
}

export function fillPlaceholders<Value>(value: Value, variables: Record<string, string>): Value {
	const { filled, unfilled } = fill(value, variables);
	if (unfilled.length === 0) return filled;
	throw new Fault(
		'setup',
		`The server's configuration has placeholders without a value: ${listSome(unfilled)}`,
		"Add each under Variables in the credential. They are never read from n8n's environment.",
	);
}
