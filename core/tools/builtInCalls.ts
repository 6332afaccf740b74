import { allow, applyEvent, block } from '../calls/applyEvent';
import { type Call, type CallIdentity } from '../calls/call';
import { isObject, type JsonObject } from '../json';
import { settledCalls } from '../run/state';
import type { Work } from '../run/work';
import { violationOf } from '../schema/check';
import { wholeResultOf } from '../storage/readResults';
import { listSome } from '../text';
import { type BuiltInTool, DRAW_CHART, FIND_TOOLS, LOAD_SKILL } from './builtInTools';
import { pageOf } from './resultPages';

type AddCall = (fields?: Partial<CallIdentity>) => Call;

async function findTools({ toolbox }: Work, query: string): Promise<string> {
	const found = (await toolbox.search())(query).map((entry) => toolbox.describe(entry));
	if (found.length === 0) return 'No tool matches. Try other words.';
	return JSON.stringify(
		found.map(({ name, description, schema }) => ({ name, description, inputSchema: schema })),
	);
}

async function readResultPage(work: Work, { id, page }: JsonObject): Promise<string> {
	const cut = settledCalls(work.question).find((call) => call.id === id);
	if (!cut) return 'No cut result has that id.';
	const whole = await wholeResultOf(work, cut);
	if (whole === undefined)
		return 'The rest of that result cannot be read now. Say in your answer that you saw only a part.';
	return pageOf(work, cut.id, whole, Number(page));
}

/** Choosing a prompt as a skill is the workflow's consent to fetch it. */
function planSkill(work: Work, args: JsonObject, addCall: AddCall): Call {
	const { skills } = work.toolbox;
	const offered = skills.find(({ alias }) => alias === args.name);
	if (!offered) {
		const names = listSome(skills.map(({ alias }) => alias));
		const reason = `there is no such skill. The skills are: ${names}.`;
		return block(work, addCall({ kind: 'skill' }), reason);
	}
	const call = addCall({
		kind: 'skill',
		toolset: offered.toolset,
		server: offered.server,
		tool: `prompt:${offered.skill.name}`,
		args: isObject(args.arguments) ? args.arguments : {},
	});
	return allow(work, call);
}

function answer(work: Work, call: Call, result: string): Call {
	const ran = { outcome: 'success', durationMs: null } as const;
	return applyEvent(work, allow(work, call), { type: 'ran', result, ran });
}

async function planChart(work: Work, args: JsonObject, addCall: AddCall): Promise<Call> {
	const { drawChart } = await import('../run/drawChart');
	const problem = await drawChart(work, args);
	if (problem) return block(work, addCall(), `no chart was drawn, because ${problem}.`);
	return answer(
		work,
		addCall(),
		'The chart is drawn, and goes with your answer. Do not link to it.',
	);
}

export async function planBuiltInCall(
	work: Work,
	builtIn: BuiltInTool,
	args: JsonObject,
	addCall: AddCall,
): Promise<Call> {
	if (builtIn === DRAW_CHART) return planChart(work, args, addCall);
	const violation = violationOf(builtIn.schema, args);
	if (violation) return block(work, addCall(), `the arguments are invalid: ${violation}.`);
	if (builtIn === LOAD_SKILL) return planSkill(work, args, addCall);
	const result =
		builtIn === FIND_TOOLS
			? await findTools(work, String(args.query))
			: await readResultPage(work, args);
	return answer(work, addCall(), result);
}
