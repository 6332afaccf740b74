import type { IDataObject, IExecuteFunctions } from 'n8n-workflow';
import { type AgentSettings, needsModelAfterCall } from '../../core/run/settings';
import { Fault } from '../../core/fault';
import { type JsonObject, readJsonObject } from '../../core/json';
import { DEFAULTS } from '../../core/limits';
import { assertIsExtra } from '../../core/models/extraBody';
import { REASONING_EFFORTS } from '../../core/models/model';
import { type GivenPrices, readPrices } from '../../core/report/costOfRequest';
import { TYPE_NAMES } from '../../core/schema/dialect';
import { inlineReferences } from '../../core/schema/inline';
import { typesOf } from '../../core/schema/walk';
import { found } from '../shared/expressions';
import {
	readBoolean,
	readChoice,
	readConcurrency,
	readList,
	readLocator,
	readNumber,
	readText,
} from '../shared/parameters';

/** Options that hold for the whole run, taken from its first question. */
export interface RunOptions {
	provider: string;
	openAiApi: string;
	/** A hard cap. Without it, the level is found. Versions 1 and 2 stored 16 for none, and keep to that. */
	concurrency?: number;
	/** Zero for no limit. */
	requestsPerMinute: number;
	modelTimeoutMs: number;
	/** A hard cap. Without it, an outage is ridden out. */
	modelRetries?: number;
	/** Absent in runs from before there was one. */
	useFallback?: boolean;
	budgetUsd?: number;
	budgetTokens?: number;
	prices?: GivenPrices;
	auditWorkflowId: string;
}

export interface QuestionOptions {
	agent: AgentSettings;
	systemPrompt: string;
	mappedArgs?: JsonObject;
	nodesWithoutApproval: string[];
	sendFiles: boolean;
}

const count = (value: unknown, label: string, fallback: number, min = 1): number =>
	readNumber(value, label, { fallback, min, whole: true });

/** An expression that finds nothing must not lift the budget. */
function readBudget(context: IExecuteFunctions, name: string, label: string): number | undefined {
	const path = `options.${name}`;
	const text = readText(context.getNodeParameter(path, 0, null));
	found(context, 0, text, { path, label });
	return text ? readNumber(text, label, { fallback: 0, min: 0 }) : undefined;
}

export function readRunOptions(context: IExecuteFunctions): RunOptions {
	const option = (name: string): unknown => context.getNodeParameter(`options.${name}`, 0, null);
	return {
		provider: context.getNodeParameter('provider', 0) as string,
		openAiApi: readChoice(option('openAiApi'), 'OpenAI API', [
			'auto',
			'responses',
			'chatCompletions',
		]),
		concurrency: readConcurrency(option('concurrency')),
		requestsPerMinute: readNumber(option('requestsPerMinute'), 'Requests per Minute', {
			fallback: 0,
			min: 0,
		}),
		modelTimeoutMs:
			1000 *
			readNumber(option('modelTimeout'), 'Model Timeout', {
				fallback: DEFAULTS.modelTimeoutSeconds,
				min: 0.1,
				max: 86_400,
			}),
		modelRetries: readText(option('modelRetries'))
			? count(option('modelRetries'), 'Model Retries', 0, 0)
			: undefined,
		useFallback: readBoolean(option('useFallback'), 'Use a Fallback Model', false),
		budgetUsd: readBudget(context, 'budgetUsd', 'Budget in Dollars'),
		budgetTokens: readBudget(context, 'budgetTokens', 'Budget in Tokens'),
		prices: readPrices(readJsonObject(readText(option('prices')) || '{}', 'Model Prices')),
		auditWorkflowId: readText(
			found(context, 0, readLocator(option('auditWorkflow')), {
				path: 'options.auditWorkflow.value',
				label: 'Audit Workflow',
			}),
		),
	};
}

const SHAPE_KEYWORDS = ['properties', '$ref', 'anyOf', 'oneOf', 'allOf', 'enum', 'const'];

function readOutputSchema(schema: JsonObject = {}): JsonObject | undefined {
	if (Object.keys(schema).length === 0) return undefined;
	// Unknown keywords are valid, so a sample or a wrapped schema would accept any answer.
	const hasType = typesOf(schema).some((type) => TYPE_NAMES.includes(String(type).toLowerCase()));
	if (!hasType && !SHAPE_KEYWORDS.some((keyword) => keyword in schema))
		throw new Fault(
			'input',
			'Output Schema is not a JSON Schema: it has no "properties", nor a "type" such as "object"',
			'Give the schema itself, as in {"type": "object", "properties": {…}}, and not a sample or a wrapper.',
		);
	try {
		inlineReferences(schema);
	} catch (error) {
		throw new Fault(
			'input',
			`Output Schema cannot be used: ${(error as Error).message}`,
			'Correct the schema.',
		);
	}
	return schema;
}

export function usesModel(agent: AgentSettings): boolean {
	return (
		agent.mode !== 'singleTool' || agent.argumentSource === 'model' || needsModelAfterCall(agent)
	);
}

export function readQuestionOptions(context: IExecuteFunctions, item: number): QuestionOptions {
	const options = context.getNodeParameter('options', item, {}) as IDataObject;
	const mode = readChoice(options.mode, 'Mode', ['agent', 'oneShot', 'singleTool']);
	const given = (value: unknown): boolean => readText(value) !== '';
	const object = (name: string, label: string): JsonObject | undefined => {
		const text = readText(options[name]);
		found(context, item, text, { path: `options.${name}`, label, none: '{}' });
		return text ? readJsonObject(text, label) : undefined;
	};
	const template = readText(options.template);
	const agent: AgentSettings = {
		mode,
		model: readLocator(context.getNodeParameter('model', item, '')),
		temperature: given(options.temperature)
			? readNumber(options.temperature, 'Temperature', { fallback: 1, min: 0, max: 2 })
			: undefined,
		maxOutputTokens: given(options.maxOutputTokens)
			? count(options.maxOutputTokens, 'Max Output Tokens', 1)
			: undefined,
		reasoningEffort: given(options.reasoningEffort)
			? readChoice(options.reasoningEffort, 'Reasoning Effort', REASONING_EFFORTS)
			: undefined,
		extraBody: object('extraBody', 'Extra Body Fields'),
		maxSteps: count(options.maxSteps, 'Max Steps', DEFAULTS.maxSteps),
		toolSearch: readChoice(options.toolSearch, 'Tool Search', ['auto', 'on', 'off']),
		resultCharacters: count(
			options.resultCharacters,
			'Max Result Characters',
			DEFAULTS.resultCharacters,
			100,
		),
		largeResults: readChoice(options.largeResults, 'Large Results', ['page', 'fail']),
		sendImages: readBoolean(options.sendImages, 'Send Images to Model', true),
		drawCharts: readBoolean(options.drawCharts, 'Draw Charts', false),
		outputSchema: readOutputSchema(object('outputSchema', 'Output Schema')),
		tool: readText(options.tool),
		argumentSource: readChoice(options.argumentSource, 'Arguments From', ['mapped', 'model']),
		presentation: readChoice(
			options.presentation ?? (template ? 'template' : 'raw'),
			'Show Result',
			['raw', 'model', 'template', 'chart'],
		),
		template,
		comment: readBoolean(options.comment, 'Add Comment by the Model', false),
	};
	assertIsExtra(agent.extraBody ?? {});
	if (agent.presentation === 'template' && !agent.template)
		throw new Fault(
			'setup',
			'Show Result is set to a template, and there is none',
			'Add the Template option.',
		);
	if (agent.outputSchema && mode !== 'agent')
		throw new Fault(
			'setup',
			'Output Schema works only in Agent mode',
			'Remove it, or change the mode.',
		);

	const isMapped = mode === 'singleTool' && agent.argumentSource === 'mapped';
	return {
		agent,
		systemPrompt: readText(options.systemPrompt),
		mappedArgs: isMapped ? object('toolArguments', 'Tool Arguments') : undefined,
		nodesWithoutApproval: readList(options.nodesWithoutApproval),
		sendFiles: readBoolean(options.sendFiles, "Send Item's Files to Model", true),
	};
}

export function readQuestion(context: IExecuteFunctions, item: number): string {
	const text = readText(context.getNodeParameter('question', item, ''));
	if (text) return text;
	throw new Fault(
		'input',
		'The question is empty',
		'Type one in the Question field, or point its expression at a field that the input item has.',
	);
}
