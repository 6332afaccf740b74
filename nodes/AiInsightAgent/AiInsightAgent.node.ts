import {
	type IExecuteFunctions,
	type ILoadOptionsFunctions,
	type INodeExecutionData,
	type INodeListSearchResult,
	type INodeType,
	type INodeTypeDescription,
	NodeConnectionTypes,
} from 'n8n-workflow';
import { reportingFaults, reportingInLocator } from '../shared/nodeError';
import { inputs } from './inputs';
import { properties, subtitle } from './properties';
import { PROVIDERS } from './providers';

export class AiInsightAgent implements INodeType {
	description: INodeTypeDescription = {
		displayName: 'AI Insight Agent',
		name: 'aiInsightAgent',
		icon: { light: 'file:../../icons/agent.svg', dark: 'file:../../icons/agent.dark.svg' },
		group: ['transform'],
		version: 1,
		subtitle,
		description: 'Answer questions with MCP tools, with approval for each call',
		defaults: { name: 'AI Insight Agent' },
		codex: {
			categories: ['AI'],
			subcategories: { AI: ['Agents', 'Root Nodes'] },
			alias: [
				'MCP',
				'Model Context Protocol',
				'approval',
				'human in the loop',
				'OpenAI',
				'Anthropic',
				'Gemini',
			],
		},
		inputs,
		outputs: [
			{ type: NodeConnectionTypes.Main, displayName: 'Answer' },
			{ type: NodeConnectionTypes.Main, displayName: 'Approval' },
		],
		credentials: Object.entries(PROVIDERS).map(([provider, { credential }]) => ({
			name: credential,
			required: true,
			displayOptions: { show: { provider: [provider] } },
		})),
		properties,
	};

	methods = {
		listSearch: {
			searchModels(this: ILoadOptionsFunctions, filter?: string): Promise<INodeListSearchResult> {
				return reportingInLocator(this, async () =>
					(await import('./listSearch')).searchModels(this, filter),
				);
			},
		},
	};

	async execute(this: IExecuteFunctions): Promise<INodeExecutionData[][] | null> {
		return reportingFaults(this, async () => {
			const [{ execute }, { withinEditorStep }] = await Promise.all([
				import('./execute'),
				import('./editorStep'),
			]);
			return withinEditorStep(this, () => execute(this));
		});
	}
}
