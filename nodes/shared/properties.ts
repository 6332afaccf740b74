import type { IDisplayOptions, INodeProperties } from 'n8n-workflow';

export function numberOption(
	name: string,
	displayName: string,
	value: number,
	description: string,
	minValue = 1,
): INodeProperties {
	return {
		displayName,
		name,
		type: 'number',
		typeOptions: { minValue },
		default: value,
		description,
	};
}

/**
 * The editor's list of options has no headings, and a nested collection would change where they are
 * stored. So a group is a word before each label, by which the list is sorted and can be searched.
 */
export function group(title: string, options: INodeProperties[]): INodeProperties[] {
	return options.map((option) => ({ ...option, displayName: `${title}: ${option.displayName}` }));
}

export function optionsCollection(options: INodeProperties[]): INodeProperties {
	return {
		displayName: 'Options',
		name: 'options',
		type: 'collection',
		placeholder: 'Add option',
		default: {},
		options: options.toSorted((a, b) => (a.displayName < b.displayName ? -1 : 1)),
	};
}

/** A searchable list, with a field for typing the name beside it. */
export function locator(
	name: string,
	displayName: string,
	searchListMethod: string,
	example: string,
): INodeProperties {
	return {
		displayName,
		name,
		type: 'resourceLocator',
		required: true,
		default: { mode: 'list', value: '' },
		modes: [
			{
				displayName: 'From List',
				name: 'list',
				type: 'list',
				typeOptions: { searchListMethod, searchable: true },
			},
			{ displayName: 'By Name', name: 'id', type: 'string', placeholder: `e.g. ${example}` },
		],
	};
}

export function switchOption(
	name: string,
	displayName: string,
	description: string,
	isOn = false,
): INodeProperties {
	return { displayName, name, type: 'boolean', default: isOn, description };
}

export function textOption(
	name: string,
	displayName: string,
	description: string,
	example: string,
	lines = 1,
): INodeProperties {
	return {
		displayName,
		name,
		type: 'string',
		default: '',
		placeholder: `e.g. ${example}`,
		description,
		...(lines > 1 && { typeOptions: { rows: lines } }),
	};
}

/** Shows properties only while other parameters have these values. */
export function shownWhen(
	show: IDisplayOptions['show'],
	...properties: INodeProperties[]
): INodeProperties[] {
	return properties.map((property) => ({ ...property, displayOptions: { show } }));
}

/** Where the editor shows the credential. By default it is above the choice that decides its type. */
export const credentialSlot: INodeProperties = {
	displayName: 'Credentials',
	name: 'credentials',
	type: 'credentials',
	default: '',
};

/** A list that grows by an Add button. */
export function rows(
	name: string,
	noun: string,
	description: string,
	values: INodeProperties[],
): INodeProperties {
	return {
		displayName: `${noun}s`,
		name,
		type: 'fixedCollection',
		typeOptions: { multipleValues: true },
		placeholder: `Add ${noun}`,
		default: {},
		description,
		options: [{ displayName: noun, name: 'values', values }],
	};
}

/** n8n would read Liquid's braces as an expression of its own, and leave nothing of the template. */
export function liquid(property: INodeProperties): INodeProperties {
	return { ...property, noDataExpression: true };
}
