import type { IPairedItemData, ISourceData } from 'n8n-workflow';

/** Pairs an output with an item of an earlier run of the node, whose input was a different one. */
export function pairedWith(source: ISourceData | null | undefined, item: number): IPairedItemData {
	return { item, ...(source && { sourceOverwrite: source }) };
}
