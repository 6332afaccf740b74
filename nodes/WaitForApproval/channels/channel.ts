import type { IExecuteFunctions, INodeProperties, IWebhookFunctions } from 'n8n-workflow';
import type { Fault } from '../../../core/fault';
import type { JsonObject } from '../../../core/json';
import type { Approval, Decision } from '../../../core/waiting/approval';
import type { Invitation } from '../../../core/review/messages/invitation';

export interface Round extends Invitation {
	context: IExecuteFunctions;
	/** The values of the channel's properties, by name. */
	parameters: JsonObject;
	/** A signed link that records its decision as this approver's. */
	linkFor(approver: string, decision?: Decision['decision']): string;
}

/** One attempt to tell one approver. */
export interface Delivery {
	approver: string;
	fault?: Fault;
	/** Kept with the round, for `announce`. */
	receipt?: JsonObject;
}

export interface Channel {
	name: string;
	description: string;
	credential?: string;
	properties: INodeProperties[];
	/** Load any library in here: this file is loaded when n8n starts. */
	deliver(round: Round): Promise<Delivery[]>;
	/** What the node outputs while it is parked, beside the usual item. */
	card?(round: Round): JsonObject;
	/** Tells the approvers of the decision. The click does not wait for it. */
	announce?(
		context: IWebhookFunctions,
		outcome: { calls: Approval[]; decisions: Decision[]; approver: string; receipts: JsonObject[] },
	): Promise<void>;
}
