import type { IDataObject, ISupplyDataFunctions } from 'n8n-workflow';
import type { ParameterRef } from '../../core/agent/settings';
import { Fault } from '../../core/fault';
import { rawParameter, readText } from '../shared/parameters';

export const rowsOf = (collection: unknown): IDataObject[] =>
	(collection as { values?: IDataObject[] } | undefined)?.values ?? [];

/** A row that was added and never filled in. */
const isUnused = ({ tool, name, value }: IDataObject): boolean =>
	![tool, name, value].some(readText);

function referenceIn({ tool, name }: IDataObject, list: string): ParameterRef {
	if (readText(name)) return { tool: readText(tool), name: readText(name) };
	throw new Fault('input', `A row of ${list} names no parameter`, 'Fill it in, or remove the row.');
}

export function readHidden(options: IDataObject): ParameterRef[] {
	return rowsOf(options.hiddenParameters)
		.filter((row) => !isUnused(row))
		.map((row) => referenceIn(row, 'Hidden Parameters'));
}

function hasGap(value: unknown): boolean {
	if (typeof value !== 'object' || value === null) return !readText(value) || Number.isNaN(value);
	const parts = Object.values(value);
	return parts.length === 0 || parts.some(hasGap);
}

/** In `owner:{{ $json.email }}` the text around an expression would hide that it found nothing. */
function embeddedExpressions(raw: unknown): string[] {
	if (typeof raw !== 'string' || !raw.startsWith('=')) return [];
	return (raw.match(/\{\{[^]*?\}\}/g) ?? []).filter((expression) => raw !== `=${expression}`);
}

/** An expression that finds nothing must not widen a call, as an empty row filter would. */
export function readFixed(
	context: ISupplyDataFunctions,
	item: number,
	options: IDataObject,
): Array<{ ref: ParameterRef; value: unknown }> {
	return rowsOf(options.fixedArguments).flatMap((row, place) => {
		if (isUnused(row)) return [];
		const ref = referenceIn(row, 'Fixed Arguments');
		const raw = rawParameter(context, `options.fixedArguments.values[${place}].value`);
		const parts = embeddedExpressions(raw).map((part) => context.evaluateExpression(part, item));
		if (![row.value, ...parts].some(hasGap)) return [{ ref, value: row.value }];
		throw new Fault(
			'input',
			`The fixed argument "${ref.name}" has no value for this question, or lacks a part of it`,
			"Check its expression, and the question's item.",
		);
	});
}
