import pLimit from 'p-limit';
import { Fault, type FaultCode, toFault } from '../fault';
import type { JsonObject } from '../json';
import { DEFAULTS } from '../limits';
import { memo } from '../memo';
import { usageFrom } from '../models/usage';
import { chooseFiles, type OfferedFile } from '../prompt/attachments';
import { checkTemplate } from '../template';
import type { ToolSource } from '../tools/toolSource';
import { randomId } from '../randomId';
import { giveWay } from '../timeLimit';
import { setAsideUnfit, titleOf } from '../tools/toolSchemas';
import { isEnabled } from '../calls/policy';
import { checkToolset } from '../tools/checkToolset';
import type { AgentSettings, ToolsetSettings } from './settings';
import {
	failure,
	newConversation,
	type Question,
	type Run,
	type Setup,
	STATE_VERSION,
	type StoredCatalog,
} from './state';
import { Toolbox } from '../tools/toolbox';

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
	/** When it was asked, in a sentence for the model. */
	dateNote: string;
	files: OfferedFile[];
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
	return {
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
}

/**
 * Lists each server once. The result is a catalog's place in the run, or a fault.
 * Questions that reach one server with tokens of their own share a catalog, if it is the same.
 */
async function discoverAll(
	run: Run,
	toolsets: ToolsetInput[],
): Promise<Map<ToolSource, number | Fault>> {
	const bySource = [...Map.groupBy(toolsets, ({ source }) => source)];
	const places = new Map<string, Promise<number>>();
	const keep = (catalog: StoredCatalog): Promise<number> =>
		memo(places, bySource.length > 1 ? JSON.stringify(catalog) : '', async () => {
			await setAsideUnfit(catalog);
			return run.catalogs.push(catalog) - 1;
		});
	const found = await pLimit(DEFAULTS.concurrency).map(bySource, async ([source, uses]) => {
		const settings = [...new Set(uses.map((use) => use.settings))];
		return [source, await discover(source, settings).then(keep).catch(toFault)] as const;
	});
	return new Map(found);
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
			setup.warnings.push(...(source.listWarnings ?? []));
			setup.warnings.push(...checkToolset(settings, run.catalogs[catalog]));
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
	return {
		text,
		systemPrompt: '',
		fixedValues: [],
		history: [],
		turns: [],
		conversation: newConversation(),
		usage: usageFrom({}),
		model: null,
		costUsd: 0,
		warnings: [],
		charts: [],
		reportedCalls: 0,
	};
}

function failedQuestion(text: string, fault: Fault): Question {
	return { ...blankQuestion(text), ending: failure(fault) };
}

/** Faults that can lie in one question's own token or settings. Any other means that a server is down. */
const OWN_FAULTS: FaultCode[] = ['input', 'setup', 'limit', 'unauthorized', 'forbidden'];

/**
 * Builds a run. A fault in place of an input, or in one question's set-up, fails that question alone.
 * It is thrown if no question can begin, or if a server is down and the node is not to keep going.
 */
export async function startRun(
	inputs: Array<QuestionInput | Fault>,
	executionId: string,
	keepsGoing = false,
): Promise<Run> {
	const run: Run = {
		version: STATE_VERSION,
		id: randomId(6),
		executionId,
		nextPassId: randomId(),
		predatesJournal: false,
		catalogs: [],
		setups: [],
		questions: [],
		budget: null,
		pace: { nextRequestAt: 0 },
		levels: {},
	};
	const places = await discoverAll(
		run,
		inputs.flatMap((input) => (input instanceof Fault ? [] : input.toolsets)),
	);
	const setups = new Map<string, Promise<number | Fault>>();

	async function questionFor(input: QuestionInput): Promise<Question> {
		await giveWay();
		const { text, systemPrompt, history, mappedArgs, agent, toolsets } = input;
		const key = JSON.stringify([
			agent,
			toolsets.map(({ node, settings, source }) => [node, settings, places.get(source)]),
		]);
		const setup = await memo(setups, key, () =>
			makeSetup(run, input, places).then((made) => run.setups.push(made) - 1, toFault),
		);
		if (setup instanceof Fault) return failedQuestion(text, setup);
		const fixedValues = toolsets
			.filter(({ source }) => !(places.get(source) instanceof Fault))
			.map((toolset) => toolset.fixedValues);
		const { files, leftOut } = chooseFiles(input.files, agent);
		const conversation = newConversation([input.dateNote, ...leftOut], files);
		return {
			...blankQuestion(text),
			setup,
			systemPrompt,
			history,
			mappedArgs,
			fixedValues,
			conversation,
			warnings: leftOut,
		};
	}

	for (const input of inputs)
		run.questions.push(
			input instanceof Fault ? failedQuestion('', input) : await questionFor(input),
		);
	const faults = (await Promise.all(setups.values())).filter((setup) => setup instanceof Fault);
	const fatal = faults.find(
		({ code }) => run.setups.length === 0 || (!keepsGoing && !OWN_FAULTS.includes(code)),
	);
	if (fatal) throw fatal;
	return run;
}
