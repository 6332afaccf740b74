import type { INodeListSearchResult, INodePropertyOptions } from 'n8n-workflow';

/** The options whose name or description has every word of the search. */
export function matching(options: INodePropertyOptions[], filter = ''): INodeListSearchResult {
	const words = filter.toLowerCase().split(/\s+/);
	const matches = ({ name, description = '' }: INodePropertyOptions): boolean =>
		words.every((word) => `${name} ${description}`.toLowerCase().includes(word));
	return { results: options.filter(matches) };
}
