import type { ToolsetSettings } from './settings';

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
