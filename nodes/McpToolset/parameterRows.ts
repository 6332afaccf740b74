import type { IDataObject, ISupplyDataFunctions } from 'n8n-workflow';
import type { ParameterRef } from '../../core/run/settings';
import { Fault } from '../../core/fault';
import { embeddedResults, rawParameter } from '../shared/expressions';
import { readText } from '../shared/parameters';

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

const EMPTY = ['', '[]', '{}'];

/** Whether a value lacks something. An empty part is meant if the expression spells it out. */
function hasGap(value: unknown, source: string): boolean {
	if (value === undefined || Number.isNaN(value)) return true;
	if (EMPTY.includes(readText(value)))
		return !source.replaceAll("'", '"').includes(JSON.stringify(value));
	// JavaScript joins a missing value to text as a word.
	if (typeof value === 'string')
		return /[+`]/.test(source) && /\b(undefined|null|NaN)\b/.test(value);
	const isData = typeof value === 'object' && value !== null && !('toJSON' in value);
	return isData && Object.values(value).some((part) => hasGap(part, source));
}

/** The expression that leaves a fixed value incomplete, if any does. */
function gapIn(
	context: ISupplyDataFunctions,
	item: number,
	raw: unknown,
	value: unknown,
): string | undefined {
	if (raw === value) return readText(value) ? undefined : 'its value';
	const source = readText(raw).replace(/^=/, '');
	if (EMPTY.includes(readText(value))) return source;
	const parts = embeddedResults(context, raw, item);
	return (parts.length > 0 ? parts : [{ source, value }]).find((part) =>
		hasGap(part.value, part.source),
	)?.source;
}

/** An expression that finds nothing must not widen a call, as an empty row filter would. */
export function readFixed(
	context: ISupplyDataFunctions,
	item: number,
	options: IDataObject,
): Array<{ ref: ParameterRef; value: unknown }> {
	const rawRows = rowsOf(rawParameter(context, 'options.fixedArguments'));
	return rowsOf(options.fixedArguments).flatMap((row, place) => {
		const raw = rawRows[place] ?? row;
		if (isUnused(raw)) return [];
		const ref = referenceIn(row, 'Fixed Arguments');
		const gap = gapIn(context, item, raw.value, row.value);
		if (gap === undefined) return [{ ref, value: row.value }];
		throw new Fault(
			'input',
			`The fixed argument "${ref.name}" has no value for this question, or lacks a part of it`,
			`Check ${gap} against the question's item. Where a part may be empty, say so, as in ?? "" or ?? null.`,
		);
	});
}
