import type { IDataObject, IExecuteFunctions } from 'n8n-workflow';
import { Fault } from '../../core/fault';
import type { JsonObject } from '../../core/json';
import type { ResultFile } from '../../core/mcp/result';
import type { ServerClient } from '../../core/mcp/serverClient';
import { readLocator } from '../shared/parameters';

export interface Output {
	json: JsonObject;
	files?: ResultFile[];
}

export interface Item {
	context: IExecuteFunctions;
	index: number;
	options: IDataObject;
	client(): Promise<ServerClient>;
	warn(warning: string): void;
}

/** An item whose parameters have been read, ready to be sent. */
export interface Task {
	mayOverlap: boolean;
	/** Such a request must never be sent twice. */
	isCall?: boolean;
	/** For a call that may change something: a digest of what is sent, and where. */
	writeContent?: string;
	run(): Promise<Output[]>;
}

/** Reads an item's parameters. What it returns may then ask the server what the task needs. */
export type Operation = (item: Item) => () => Promise<Task>;

export function requiredLocator({ context, index }: Item, name: string, label: string): string {
	const value = readLocator(context.getNodeParameter(name, index, ''));
	if (value) return value;
	throw new Fault(
		'input',
		`No ${label} is chosen`,
		'Pick one from the list, or check the expression.',
	);
}
