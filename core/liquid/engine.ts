import type { Context, Liquid } from 'liquidjs';
import type { JsonObject } from '../json';
import { lazy } from '../memo';
import type { Allowance } from './allowance';

export interface Engine {
	parse(template: string): void;
	/** Liquid's own generator, which yields a further generator for each part of the work. */
	start(
		template: string,
		data: JsonObject,
		isStrict: boolean,
		allowance: Allowance,
	): Iterator<unknown>;
}

type Filter = (this: { context: Context }, ...args: unknown[]) => unknown;

/** Joining texts copies neither, so the full charge would refuse a report that is built in a loop. */
function discountJoins(liquid: Liquid): void {
	for (const name of ['append', 'prepend']) {
		const join = liquid.filters[name] as Filter;
		liquid.registerFilter(name, function (...args: unknown[]) {
			const memoryLimit = { use: (length: number) => this.context.memoryLimit.use(length / 8) };
			return join.apply({ context: { memoryLimit } as Context }, args);
		});
	}
}

export const loadEngine = lazy(async (): Promise<Engine> => {
	const { Context, Drop, Liquid } = await import('liquidjs');
	const isData = (value: unknown): boolean =>
		typeof value === 'object' && value !== null && !(value instanceof Drop);
	// With `templates` given, `include` and `render` look there and never on the disk.
	const liquid = new Liquid({
		templates: {},
		strictFilters: true,
		lenientIf: true,
		outputEscape: (value) => (isData(value) ? JSON.stringify(value) : value),
	});
	discountJoins(liquid);
	return {
		parse: (template) => liquid.parse(template),
		start(template, data, strictVariables, allowance) {
			const options = { strictVariables, sync: true };
			const context = new Context(data, liquid.options, options, { liquid });
			context.memoryLimit.use = (length) => allowance.use(length);
			return liquid._render(liquid.parse(template), context, options);
		},
	};
});
