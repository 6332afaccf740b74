import { type IExecuteFunctions, NodeConnectionTypes } from 'n8n-workflow';
import pLimit from 'p-limit';
import type { ToolSource } from '../../core/tools/toolSource';
import { needsApproval } from '../../core/calls/policy';
import { TOOLSET_DEFAULTS } from '../../core/run/toolsetDefaults';
import { type QuestionInput, startRun, type ToolsetInput } from '../../core/run/startRun';
import type { Run } from '../../core/run/state';
import { Toolbox } from '../../core/tools/toolbox';
import { Fault, toFault } from '../../core/fault';
import { digest } from '../../core/json';
import { DEFAULTS } from '../../core/limits';
import { memo } from '../../core/memo';
import { dateNote } from '../../core/prompt/dateNote';
import { giveWay } from '../../core/timeLimit';
import { perItem } from '../shared/parameters';
import { assertCallsAreNotPinned, assertHasToolNode } from './editorChecks';
import { loadHistory } from './memory';
import type { Models } from './models';
import { offeredFiles } from './questionFiles';
import { readQuestion, readQuestionOptions, type RunOptions, usesModel } from './readSettings';
import type { SubNodes } from './subNodes';
import {
	assertWaitNodesHaveCredentials,
	assertWorkflowIsSound,
	kindOfApprovalBranch,
	WIRING_REMEDY,
} from './wiring';

export interface Parts {
	subNodes: SubNodes;
	models: Models;
}

export function hasMemory(context: IExecuteFunctions): boolean {
	return context
		.getParentNodes(context.getNode().name, {
			connectionType: NodeConnectionTypes.AiMemory,
			depth: 1,
		})
		.some(({ disabled }) => !disabled);
}

function questionReader(
	context: IExecuteFunctions,
	{ subNodes, models }: Parts,
): (index: number) => Promise<QuestionInput> {
	const optionsAt = perItem(context, ['options', 'model'], (item) =>
		readQuestionOptions(context, item),
	);
	const askedAt = dateNote(Date.now(), context.getTimezone());
	const remembers = hasMemory(context);
	// Questions for which a tool node offers the same definitions share one catalog.
	const alike = new Map<string, ToolSource>();

	async function toolsetsOf(index: number, exempt: string[]): Promise<ToolsetInput[]> {
		const inputs: ToolsetInput[] = [];
		for (const toolset of await subNodes.toolsets()) {
			const parameters = toolset.parameters(index);
			if (parameters)
				inputs.push({
					...parameters,
					node: toolset.node,
					source: await toolset.source(index, parameters.options),
				});
		}
		for (const { name: node } of subNodes.n8nToolNodes) {
			const own = await subNodes.n8nToolSource(index, node);
			const source = memo(alike, digest([node, await own.catalog()]), () => own);
			const approval = exempt.some((name) => name.toLowerCase() === node.toLowerCase())
				? 'never'
				: 'always';
			inputs.push({ node, source, fixedValues: [], settings: { ...TOOLSET_DEFAULTS, approval } });
		}
		return inputs;
	}

	return async (index) => {
		await giveWay();
		const text = readQuestion(context, index);
		const { agent, systemPrompt, mappedArgs, nodesWithoutApproval, sendFiles } = optionsAt(index);
		const api = usesModel(agent) ? await models.check(index) : undefined;
		if (api && api !== 'chatModel' && !agent.model)
			throw new Fault('input', 'No model is chosen', 'Pick one in the Model field.');
		return {
			text,
			systemPrompt,
			mappedArgs,
			agent: { ...agent, api },
			toolsets: await toolsetsOf(index, nodesWithoutApproval),
			dateNote: askedAt,
			files: api && sendFiles ? await offeredFiles(context, context.getInputData()[index]) : [],
			history: remembers ? await loadHistory(subNodes, index) : [],
		};
	};
}

function assertApprovalsCanReturn(context: IExecuteFunctions, run: Run): void {
	const asking = run.setups
		.flatMap((setup) => Toolbox.of(run, setup).tools)
		.find(({ settings, tool }) => needsApproval(settings, tool));
	if (!asking) return;
	assertWaitNodesHaveCredentials(context);
	if (kindOfApprovalBranch(context) !== 'none') return;
	const message = `The tool ${asking.tool.name} of ${asking.server} needs approval, but the Approval output does not lead back to the agent`;
	throw new Fault('setup', message, WIRING_REMEDY);
}

/** Reads every question's settings, lists the servers, and checks the wiring. No model is asked yet. */
export async function readRun(
	context: IExecuteFunctions,
	parts: Parts,
	{ concurrency = DEFAULTS.concurrency }: RunOptions,
): Promise<Run> {
	assertWorkflowIsSound(context);
	assertCallsAreNotPinned(context);
	assertHasToolNode(context);
	const read = questionReader(context, parts);
	const inputs = await pLimit(concurrency).map(context.getInputData().keys(), (index) =>
		read(index).catch(toFault),
	);
	const run = await startRun(inputs, context.getExecutionId(), context.continueOnFail());
	assertApprovalsCanReturn(context, run);
	return run;
}
