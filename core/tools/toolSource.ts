import type { JsonObject } from '../json';
import type { CallStep, OnProgress, Resumption } from '../mcp/callStep';
import type { Catalog, Tool } from '../mcp/catalog';
import type { ToolResult } from '../mcp/result';
import type { Skill } from '../run/state';

/** A live server, or one of n8n's own tools. */
export interface ToolSource {
	name: string;
	description: string;
	/** Identifies where calls go. */
	address: string;
	/** Lists at most once a pass. */
	catalog(): Promise<Catalog>;
	call(
		tool: Tool,
		args: JsonObject,
		onProgress?: OnProgress,
		wasApproved?: boolean,
	): Promise<CallStep>;
	/** Takes the next step of a call whose last step was not its result. */
	carryOn?(
		tool: Tool,
		args: JsonObject,
		from: Resumption,
		onProgress?: OnProgress,
	): Promise<CallStep>;
	/** What was amiss in the lists that have been read. */
	listWarnings?: ReadonlySet<string>;
	instructions?(): Promise<string>;
	skills?(): Promise<Skill[]>;
	fetchSkill?(name: string, args: JsonObject): Promise<ToolResult>;
	/** Something that the people and the model should know, such as a lost session. Said once. */
	takeNotice?(): string | undefined;
	/** The server's requests that were turned down, from whichever call they came. Said once. */
	takeRefusals?(): string[];
}
