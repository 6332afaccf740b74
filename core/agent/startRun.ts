import { randomBytes } from 'node:crypto';
import { Fault, toFault } from '../fault';
import type { JsonObject } from '../json';
import { memo } from '../memo';
import { checkTemplate } from '../template';
import type { ToolSource } from './host';
import { reviewOffer, setAsideUnfit, titleOf } from './offer';
import { isEnabled } from './policy';
import type { AgentSettings, ToolsetSettings } from './settings';
import {
	fail,
	type Question,
	type Run,
	type Setup,
	STATE_VERSION,
	type StoredCatalog,
} from './state';
import { Toolbox } from './toolbox';

export interface ToolsetInput {
	node: string;
	settings: ToolsetSettings;
	fixedValues: unknown[];
	source: ToolSource;
}

export interface QuestionInput {
	text: string;
	systemPrompt: string;
	agent: AgentSettings;
	toolsets: ToolsetInput[];
	history: Question['history'];
	mappedArgs?: JsonObject;
}

async function discover(source: ToolSource, uses: ToolsetSettings[]): Promise<StoredCatalog> {
	const { name, description, address } = source;
	const { tools, setAside } = await source.catalog();
	// A fixed or hidden parameter is checked against every tool, enabled or not.
	const needsAll = uses.some(({ fixed, hidden }) => fixed.length + hidden.length > 0);
	const isUsed = (tool: { name: string }): boolean =>
		needsAll ||
		uses.some(
			(settings) =>
				isEnabled(settings, tool.name) ||
				[...settings.selection, ...settings.alwaysAsk].includes(tool.name),
		);
	const catalog: StoredCatalog = {
		name,
		description,
		address,
		tools: tools.filter(isUsed),
		setAside: [...setAside],
		instructions:
			(uses.some(({ passInstructions }) => passInstructions) && (await source.instructions?.())) ||
			'',
		skills: (uses.some(({ skills }) => skills.length > 0) && (await source.skills?.())) || [],
		changed: [],
	};
	setAsideUnfit(catalog);
	return catalog;
}

/** Lists each server once, all at the same time. The result is a catalog's place in the run, or a fault. */
async function discoverAll(
	run: Run,
	toolsets: ToolsetInput[],
): Promise<Map<ToolSource, number | Fault>> {
	const bySource = [...Map.groupBy(toolsets, ({ source }) => source)];
	const found = await Promise.all(
		bySource.map(([source, uses]) =>
			discover(source, [...new Set(uses.map(({ settings }) => settings))]).catch(toFault),
		),
	);
	return new Map(
		found.map((result, index) => [
			bySource[index][0],
			result instanceof Fault ? result : run.catalogs.push(result) - 1,
		]),
	);
}

async function makeSetup(
	run: Run,
	input: QuestionInput,
	places: Map<ToolSource, number | Fault>,
): Promise<Setup> {
	const setup: Setup = { agent: input.agent, toolsets: [], warnings: [], leftOut: [] };
	await checkTemplate('The Template option', input.agent.template);
	for (const { node, settings, source } of input.toolsets) {
		const catalog = places.get(source) as number | Fault;
		const title = titleOf(settings, source);
		if (!(catalog instanceof Fault)) {
			await checkTemplate(`The Result Template of "${node}"`, settings.resultTemplate);
			setup.warnings.push(...reviewOffer(settings, run.catalogs[catalog]));
			setup.toolsets.push({ node, catalog, settings });
		} else if (settings.leaveOutIfDown && catalog.code !== 'cancelled') {
			setup.leftOut.push(title);
			setup.warnings.push(`${title} was left out: ${catalog.explanation}`);
		} else {
			throw new Fault(catalog.code, `${title} cannot be used: ${catalog.message}`, catalog.remedy);
		}
	}
	Toolbox.of(run, setup).assertWithinLimit();
	return setup;
}

function blankQuestion(text: string): Question {
	const usage = { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0 };
	return {
		text,
		systemPrompt: '',
		fixedValues: [],
		history: [],
		turns: [],
		usage,
		warnings: [],
		reportedCalls: 0,
	};
}

/**
 * Builds a run. A fault in place of an input fails that question alone; a fault of the set-up,
 * such as a server that is down, is thrown.
 */
export async function startRun(
	inputs: Array<QuestionInput | Fault>,
	executionId: string,
): Promise<Run> {
	const id = randomBytes(6).toString('hex');
	const run: Run = {
		version: STATE_VERSION,
		id,
		executionId,
		catalogs: [],
		setups: [],
		questions: [],
		pace: { nextRequestAt: 0 },
	};
	const places = await discoverAll(
		run,
		inputs.flatMap((input) => (input instanceof Fault ? [] : input.toolsets)),
	);
	const setups = new Map<string, Promise<number>>();
	for (const input of inputs) {
		if (input instanceof Fault) {
			run.questions.push(blankQuestion(''));
			fail(run.questions[run.questions.length - 1], input);
			continue;
		}
		const { text, systemPrompt, history, mappedArgs, agent, toolsets } = input;
		const key = JSON.stringify([
			agent,
			toolsets.map(({ node, settings, source }) => [node, settings, places.get(source)]),
		]);
		const setup = await memo(
			setups,
			key,
			async () => run.setups.push(await makeSetup(run, input, places)) - 1,
		);
		const fixedValues = toolsets
			.filter(({ source }) => !(places.get(source) instanceof Fault))
			.map((toolset) => toolset.fixedValues);
		run.questions.push({
			...blankQuestion(text),
			setup,
			systemPrompt,
			history,
			mappedArgs,
			fixedValues,
		});
	}
	return run;
}
