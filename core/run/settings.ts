import type { JsonObject } from '../json';
import type { ModelApiName } from '../models/apis';
import type { ModelSettings } from '../models/model';

/** A parameter of one tool or, with `tool` blank, of every tool that has it. */
export interface ParameterRef {
	tool: string;
	name: string;
}

export interface ToolsetSettings {
	title: string;
	scope: string;
	domains: Array<{ id: string; name: string }>;
	approval: 'always' | 'unlessReadOnly' | 'never';
	alwaysAsk: string[];
	/** Each is `name@fingerprint`. */
	neverAsk: string[];
	include: 'all' | 'selected' | 'except';
	selection: string[];
	hidden: ParameterRef[];
	/** Their values belong to each question. */
	fixed: ParameterRef[];
	skills: string[];
	passInstructions: boolean;
	omitDescriptions: boolean;
	skipChecks: boolean;
	concurrentWrites: boolean;
	leaveOutIfDown: boolean;
	resultTemplate: string;
	progressTemplate: string;
}

export const TOOLSET_DEFAULTS: ToolsetSettings = {
	title: '',
	scope: '',
	domains: [],
	approval: 'always',
	alwaysAsk: [],
	neverAsk: [],
	include: 'all',
	selection: [],
	hidden: [],
	fixed: [],
	skills: [],
	passInstructions: false,
	omitDescriptions: false,
	skipChecks: false,
	concurrentWrites: false,
	leaveOutIfDown: false,
	resultTemplate: '',
	progressTemplate: '{{title}}: {{progress}}{% if total %}/{{total}}{% endif %} {{message}}',
};

export interface AgentSettings extends ModelSettings {
	/** Absent when no model is used. */
	api?: ModelApiName;
	mode: 'agent' | 'oneShot' | 'singleTool';
	maxSteps: number;
	toolSearch: 'auto' | 'on' | 'off';
	resultCharacters: number;
	largeResults: 'page' | 'fail';
	sendImages: boolean;
	outputSchema?: JsonObject;
	/** Single tool mode: the tool, and who fills in its arguments. */
	tool: string;
	argumentSource: 'mapped' | 'model';
	/** One shot and single tool modes: how the result is shown. */
	presentation: 'raw' | 'model' | 'template' | 'chart';
	template: string;
	comment: boolean;
}
