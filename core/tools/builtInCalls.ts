import { isObject, type JsonObject } from '../json';
import type { ModelTool } from '../models/model';
import { violationOf } from '../schema/check';
import { listSome } from '../text';
import { FIND_TOOLS, LOAD_SKILL } from './builtInTools';
import type { Work } from '../run/work';
import { pageOf } from './resultPages';
import { block, settle } from '../calls/applyEvent';
import { type Call, callsOf } from '../run/state';

async function findTools({ toolbox }: Work, query: string): Promise<string> {
	const found = (await toolbox.search())(query).map((entry) => toolbox.describe(entry));
	if (found.length === 0) return 'No tool matches. Try other words.';
	return JSON.stringify(
		found.map(({ name, description, schema }) => ({ name, description, inputSchema: schema })),
	);
}

function readResult({ question, toolbox }: Work, { id, page }: JsonObject): string {
	const cut = callsOf(question).find((call) => call.id === id);
	return cut?.wholeResult
		? pageOf(toolbox, cut.id, cut.wholeResult, page as number)
		: 'No cut result has that id.';
}

/** Choosing a prompt as a skill is the workflow's consent to fetch it. */
function planSkill(work: Work, call: Call, args: JsonObject): void {
	const { skills } = work.toolbox;
	const offered = skills.find(({ alias }) => alias === args.name);
	call.kind = 'skill';
	if (!offered)
		return block(
			work,
			call,
			`there is no such skill. The skills are: ${listSome(skills.map(({ alias }) => alias))}.`,
		);
	Object.assign(call, {
		phase: 'cleared',
		status: 'allowed',
		toolset: offered.toolset,
		server: offered.server,
		tool: `prompt:${offered.skill.name}`,
		args: isObject(args.arguments) ? args.arguments : {},
	});
}

export async function planHelperCall(
	work: Work,
	call: Call,
	helper: ModelTool,
	args: JsonObject,
): Promise<void> {
	call.kind = 'helper';
	const violation = violationOf(helper.schema, args);
	if (violation) return block(work, call, `the arguments are invalid: ${violation}.`);
	if (helper === LOAD_SKILL) return planSkill(work, call, args);
	const result =
		helper === FIND_TOOLS ? await findTools(work, args.query as string) : readResult(work, args);
	settle(work, call, { status: 'allowed', outcome: 'success', result });
}
