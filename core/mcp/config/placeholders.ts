import { Fault } from '../../fault';
import { mapStrings } from '../../json';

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
		.replace(/^[$<{]+|[>}]+$/g, '')
		.replace(/^(env|input|secrets|user_config)[:.]/i, '')
		.replace(/[\s-]/g, '_')
		.toLowerCase();
}

function fill(text: string, variables: Map<string, string>, unfilled: Set<string>): string {
	return text.replace(PLACEHOLDER, (placeholder: string, ...groups: unknown[]) => {
		const written = groups.find((group) => typeof group === 'string') as string;
		const [name, fallback] = written.split(':-');
		const value = variables.get(variableKey(name)) || fallback;
		if (value === undefined) unfilled.add(name.trim());
		return value ?? placeholder;
	});
}

function byKey(variables: Record<string, string>): Map<string, string> {
	return new Map(
		Object.entries(variables).map(([name, value]) => [variableKey(name), value.trim()]),
	);
}

/** Fills the placeholders that the variables cover, and leaves the others as they are. */
export function fillKnownPlaceholders<Value>(
	value: Value,
	variables: Record<string, string>,
): Value {
	const known = byKey(variables);
	return mapStrings(value, (text) => fill(text, known, new Set()));
}

export function fillPlaceholders<Value>(value: Value, variables: Record<string, string>): Value {
	const known = byKey(variables);
	const unfilled = new Set<string>();
	const filled = mapStrings(value, (text) => fill(text, known, unfilled));
	if (unfilled.size === 0) return filled;
	throw new Fault(
		'setup',
		`The server's configuration has placeholders without a value: ${[...unfilled].join(', ')}`,
		"Add each under Variables in the credential. They are never read from n8n's environment.",
	);
}
