import {
	CREDENTIAL_BLANKING_VALUE,
	CREDENTIAL_EMPTY_VALUE,
	type IDisplayOptions,
	type INodeProperties,
} from 'n8n-workflow';

const MOST_ROWS = 20;
const NOTHING_STORED = 'none';

const ROW: INodeProperties[] = [
	{ displayName: 'Name', name: 'name', type: 'string', default: '' },
	{
		displayName: 'Value',
		name: 'value',
		type: 'string',
		typeOptions: { password: true },
		default: '',
	},
];

export interface SecretRows {
	name: string;
	/** The key under which release 0.1.0 stored these rows, as a list. */
	earlierName: string;
	noun: string;
	description: string;
	show?: IDisplayOptions['show'];
}

/**
 * On saving, n8n restores each masked value from the same key. In a list that key is the row's
 * place, which shifts when a row is deleted. So each row has a key of its own.
 */
function keyedRows({ name, noun, description, show }: SecretRows): INodeProperties {
	return {
		displayName: `${noun}s`,
		name,
		type: 'fixedCollection',
		placeholder: `Add ${noun}`,
		default: {},
		description,
		displayOptions: { show },
		options: Array.from({ length: MOST_ROWS }, (_, index) => ({
			displayName: `${noun} ${index + 1}`,
			name: `row${index + 1}`,
			values: ROW,
		})),
	};
}

/**
 * As a password field, a stored list is masked and restored whole, so no row of it can shift.
 * The editor gets the mask as its value, and shows that as Keep.
 */
function earlierList({ earlierName, noun, show }: SecretRows): INodeProperties {
	return {
		displayName: `Earlier ${noun}s`,
		name: earlierName,
		type: 'options',
		typeOptions: { password: true },
		noDataExpression: true,
		default: NOTHING_STORED,
		hint: 'Saved by an earlier release, and still in use. To change one, add it again below under the same name.',
		displayOptions: { show, hide: { [earlierName]: [NOTHING_STORED, CREDENTIAL_EMPTY_VALUE] } },
		options: [
			{ name: 'Keep', value: CREDENTIAL_BLANKING_VALUE },
			{ name: 'Remove All', value: '' },
		],
	};
}

/** Rows of a name and a masked value. */
export function secretRows(rows: SecretRows): INodeProperties[] {
	return [earlierList(rows), keyedRows(rows)];
}
