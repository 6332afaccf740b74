import type { Clock } from '../clock';
import type { JsonObject } from '../json';
import type { Catalog, Tool } from '../mcp/catalog';
import type { ToolResult } from '../mcp/result';
import type { Model } from '../models/modelClient';
import type { AuditLog } from '../calls/auditLog';
import type { Question, Run, Skill } from './state';
import type { Toolbox } from '../tools/toolbox';

export interface Progress {
	progress: number;
	total?: number;
	message?: string;
}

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
		onProgress?: (progress: Progress) => void,
	): Promise<ToolResult>;
	instructions?(): Promise<string>;
	skills?(): Promise<Skill[]>;
	fetchSkill?(name: string, args: JsonObject): Promise<ToolResult>;
	/** Something that the people and the model should know, such as a lost session. Said once. */
	takeNotice?(): string | undefined;
}

/** What one pass of a run is given by n8n. Questions are named by their place in the run. */
export interface Host {
	executionId: string;
	concurrency: number;
	clock: Clock;
	audit: AuditLog;
	signal?: AbortSignal;
	model(question: number): Promise<Model>;
	source(question: number, node: string): Promise<ToolSource>;
	stream?(question: number, text: string): void;
}

/** One question, with everything that the steps of the loop need. */
export interface Work {
	run: Run;
	index: number;
	question: Question;
	toolbox: Toolbox;
	host: Host;
}
