import { z } from 'zod';
import { MODEL_APIS, type StoredApiName } from '../models/apis';
import { REASONING_EFFORTS } from '../models/model';
import { jsonObject } from '../storedShape';

export const modelApiName = z.custom<StoredApiName>(
	(name) => name === 'chatModel' || String(name) in MODEL_APIS,
);

/** A parameter of one tool or, with `tool` blank, of every tool that has it. */
const parameterRef = z.object({ tool: z.string(), name: z.string() });

export const toolsetSettings = z.object({
	title: z.string(),
	scope: z.string(),
	domains: z.array(z.object({ id: z.string(), name: z.string() })),
	approval: z.enum(['always', 'unlessReadOnly', 'never']),
	alwaysAsk: z.array(z.string()),
	/** Each is `name@fingerprint`. */
	neverAsk: z.array(z.string()),
	include: z.enum(['all', 'selected', 'except']),
	selection: z.array(z.string()),
	hidden: z.array(parameterRef),
	/** Their values belong to each question. */
	fixed: z.array(parameterRef),
	skills: z.array(z.string()),
	passInstructions: z.boolean(),
	omitDescriptions: z.boolean(),
	skipChecks: z.boolean(),
	concurrentWrites: z.boolean(),
	leaveOutIfDown: z.boolean(),
	resultTemplate: z.string(),
	progressTemplate: z.string(),
});

export const agentSettings = z.object({
	/** Absent when no model is used. */
	api: modelApiName.optional(),
	model: z.string(),
	temperature: z.number().optional(),
	maxOutputTokens: z.number().optional(),
	reasoningEffort: z.enum(REASONING_EFFORTS).optional(),
	extraBody: jsonObject.optional(),
	mode: z.enum(['agent', 'oneShot', 'singleTool']),
	maxSteps: z.number(),
	toolSearch: z.enum(['auto', 'on', 'off']),
	resultCharacters: z.number(),
	largeResults: z.enum(['page', 'fail']),
	sendImages: z.boolean(),
	drawCharts: z.boolean(),
	outputSchema: jsonObject.optional(),
	/** Single tool mode: the tool, and who fills in its arguments. */
	tool: z.string(),
	argumentSource: z.enum(['mapped', 'model']),
	/** One shot and single tool modes: how the result is shown. */
	presentation: z.enum(['raw', 'model', 'template', 'chart']),
	template: z.string(),
	comment: z.boolean(),
});

export type ParameterRef = z.output<typeof parameterRef>;
export type ToolsetSettings = z.output<typeof toolsetSettings>;
export type AgentSettings = z.output<typeof agentSettings>;

export function needsModelAfterCall(agent: AgentSettings): boolean {
	const { mode, presentation, comment, drawCharts } = agent;
	return (
		mode === 'agent' ||
		comment ||
		drawCharts ||
		presentation === 'model' ||
		presentation === 'chart'
	);
}
