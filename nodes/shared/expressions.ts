import { isExpression } from 'n8n-workflow';
import { Fault } from '../../core/fault';
import type { RunningContext } from './internals/nodeContext';
import { readText } from './parameters';

/** The parameter as it stands in the workflow, with its expressions. Null, if it was never added. */
export function rawParameter(context: RunningContext, path: string): unknown {
	return context.getNodeParameter(path, 0, null, { rawExpressions: true });
}

/** With text around it, even a space, an expression that finds nothing leaves no trace in the value. */
export function embeddedResults(
	context: RunningContext,
	raw: unknown,
	item: number,
): Array<{ source: string; value: unknown }> {
	const sources = isExpression(raw) ? (raw.match(/\{\{[^]*?\}\}/g) ?? []) : [];
	return sources
		.filter((source) => raw !== `=${source}`)
		.map((source) => ({ source, value: context.evaluateExpression(source, item) }));
}

interface Guard {
	path: string;
	label: string;
	/** What the expression gives where none is meant. For a list, blank text does too. */
	none?: '[]' | '{}';
}

const isNothing = (value: unknown): boolean => value === undefined || value === null;

/** For a parameter whose absence widens what runs: an expression that finds nothing must not pass for one that was left out. */
export function found(
	context: RunningContext,
	item: number,
	value: unknown,
	{ path, label, none }: Guard,
): unknown {
	const raw = rawParameter(context, path);
	if (!isExpression(raw)) return value;
	const isMissing =
		none === '[]'
			? [value, ...embeddedResults(context, raw, item).map((part) => part.value)]
					.flat()
					.some(isNothing)
			: !readText(value);
	if (!isMissing) return value;
	throw new Fault(
		'input',
		`The expression in ${label} gives nothing for this item`,
		`Check it against the item.${none ? ` Where none is meant, have it give ${none}.` : ''}`,
	);
}
