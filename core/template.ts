import { Fault, messageOf } from './fault';
import type { JsonObject } from './json';
import { lazy } from './memo';

const engine = lazy(async () => {
	const { Drop, Liquid } = await import('liquidjs');
	const isData = (value: unknown): boolean =>
		typeof value === 'object' && value !== null && !(value instanceof Drop);
	// With `templates` given, `include` and `render` look there and never on the disk.
	return new Liquid({
		templates: {},
		strictFilters: true,
		lenientIf: true,
		outputEscape: (value) => (isData(value) ? JSON.stringify(value) : value),
		renderLimit: 5_000,
		memoryLimit: 1e8,
	});
});

async function withEngine<Result>(
	label: string,
	use: (liquid: Awaited<ReturnType<typeof engine>>) => Result,
): Promise<Result> {
	const liquid = await engine();
	try {
		return use(liquid);
	} catch (error) {
		throw new Fault(
			'input',
			`${label}: ${messageOf(error)}`,
			'Correct the Liquid template. It cannot hold n8n expressions.',
		);
	}
}

/** Finds a broken template before any call runs for it. */
export async function checkTemplate(label: string, template: string | undefined): Promise<void> {
	if (template) await withEngine(label, (liquid) => liquid.parse(template));
}

/** A missing value is blank, as Liquid has it. It may be a typing mistake, so `warn` is told of the first. */
export function renderTemplate(
	label: string,
	template: string,
	data: JsonObject,
	warn?: (warning: string) => void,
): Promise<string> {
	return withEngine(label, (liquid) => {
		const render = (strictVariables: boolean): string =>
			String(liquid.parseAndRenderSync(template, data, { strictVariables }));
		try {
			return render(Boolean(warn));
		} catch (error) {
			if ((error as Error).name !== 'UndefinedVariableError') throw error;
			warn?.(
				`${label} left a blank (${messageOf(error)}). Correct the name, or give it a default.`,
			);
			return render(false);
		}
	});
}
