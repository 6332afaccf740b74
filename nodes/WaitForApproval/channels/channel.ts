import type { IExecuteFunctions, INodeProperties } from 'n8n-workflow';
import type { JsonObject } from '../../../core/json';
import type { Invitation } from '../../../core/review/messages/invitation';
import type { Task } from '../../../core/waiting/approval';
import type { Delivery, Notice } from '../../../core/waiting/asking';
import type { Change } from '../../../core/waiting/changes';
import type { Person, Vote } from '../../../core/waiting/vote';

export interface Recipient extends Person {
	/** Several people may hold its link, and the channel cannot tell who used it. */
	isShared: boolean;
	/** With a portal that takes Slack's requests, its messages can have buttons. */
	mayHaveButtons?: boolean;
	/** The channel has no account under this address, so it cannot tell this person's clicks. */
	isUnknown?: boolean;
}

export interface Message extends Notice, Invitation {
	/** The request's signed link, which records its decision as this approver's. */
	link(decision?: Vote['decision']): string;
}

/** Starts to update a request's messages, and does not wait. `open` is the request as it stands, while it takes votes. */
export type Updater = (change: Change, open: Message | undefined) => void;

/** A channel for the length of one run of the node. */
export interface Messenger {
	/** Reads a list as people type it. Blank is nobody. With `mustIdentify`, a doubt about who is meant is a fault. */
	readRecipients(typed: unknown, label: string, mustIdentify?: boolean): Promise<Recipient[]>;
	/** Who is asked when the node names nobody. Without it, that is a fault. */
	defaultRecipient?(sender: string): Recipient;
	/** Whatever else `send` needs of a call's parameters. */
	readSender(parameters: JsonObject): string;
	send(message: Message): Promise<Delivery>;
	/** For a channel that can change what it has sent. The updater still works after the node has returned. */
	openUpdater?(): Promise<Updater>;
	/** What the node outputs while it is parked, beside the usual item. */
	card?(message: Message): JsonObject;
	/** The same while it is parked for a task alone, until `dueAt`. */
	taskCard?(task: Task, dueAt: number): Promise<JsonObject | undefined>;
}

export interface Channel {
	name: string;
	description: string;
	credential?: string;
	properties: INodeProperties[];
	/** The property that names the approvers. */
	recipients?: INodeProperties;
	/** Load any library in here: this file is loaded when n8n starts. */
	open(context: IExecuteFunctions): Promise<Messenger>;
}
