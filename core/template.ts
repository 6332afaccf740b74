import { Fault, messageOf } from './fault';
import type { JsonObject } from './json';
import { lazy } from './memo';

const engine = lazy(async () => {
	const { Liquid } = await import('liquidjs');
	// With `templates` given, `include` and `render` look there and never on the disk.
	return new Liquid({ templates: {}, strictFilters: true, renderLimit: 5_000, memoryLimit: 1e8 });
});

async function withEngine<Result>(
	label: string,
	use: (liquid: Awaited<ReturnType<typeof engine>>) => Result,
): Promise<Result> {
	const liquid = await engine();
	try {
		return use(liquid);
	} catch (error) {
		throw new Fault('input', `${label}: ${messageOf(error)}`, 'Correct the Liquid template.');
	}
}

/** Finds a broken template before any call runs for it. */
export async function checkTemplate(label: string, template: string | undefined): Promise<void> {
	if (template) await withEngine(label, (liquid) => liquid.parse(template));
}

export function renderTemplate(label: string, template: string, data: JsonObject): Promise<string> {
	return withEngine(label, (liquid) => String(liquid.parseAndRenderSync(template, data)));
}
