import { Fault, messageOf } from './fault';
import type { JsonObject } from './json';
import { OverAllowance } from './liquid/allowance';
import { type Engine, loadEngine } from './liquid/engine';
import { renderInSlices } from './liquid/rendering';
import { inTurn, OutOfTime, withinTimeLimit } from './timeLimit';

/** Liquid wraps what is thrown within it. */
function isOverLimit(error: unknown): boolean {
	const cause = (error as { originalError?: unknown }).originalError ?? error;
	return cause instanceof OverAllowance || cause instanceof OutOfTime;
}

async function withEngine<Result>(
	label: string,
	use: (engine: Engine) => Promise<Result>,
): Promise<Result> {
	const engine = await loadEngine();
	try {
		return await use(engine);
	} catch (error) {
		const remedy = isOverLimit(error)
			? 'Make the Liquid template loop less, or have the tool return less.'
			: 'Correct the Liquid template. It cannot hold n8n expressions.';
		throw new Fault('input', `${label}: ${messageOf(error)}`, remedy);
	}
}

/** Finds a broken template before any call runs for it. */
export async function checkTemplate(label: string, template: string | undefined): Promise<void> {
	if (!template) return;
	await withEngine(label, (engine) => inTurn(() => withinTimeLimit(() => engine.parse(template))));
}

/** A missing value is blank, as Liquid has it. It may be a typing mistake, so `warn` is told of the first. */
export function renderTemplate(
	label: string,
	template: string,
	data: JsonObject,
	warn?: (warning: string) => void,
): Promise<string> {
	return withEngine(label, async (engine) => {
		try {
			return await renderInSlices(engine, template, data, Boolean(warn));
		} catch (error) {
			if ((error as Error).name !== 'UndefinedVariableError') throw error;
			warn?.(
				`${label} left a blank (${messageOf(error)}). Correct the name, or give it a default.`,
			);
			return renderInSlices(engine, template, data, false);
		}
	});
}
