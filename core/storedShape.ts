import { z } from 'zod';
import { Fault } from './fault';
import { isObject, type JsonObject } from './json';
import { memo } from './memo';

/** Passes the object itself on, since a copy would lose a key named `__proto__`. */
export const jsonObject = z.custom<JsonObject>(isObject, 'expected a JSON object');

export function describeIssues({ issues }: z.ZodError): string {
	return issues
		.slice(0, 3)
		.map(({ path, message }) => `${path.join('.') || 'the body'}: ${message}`)
		.join('; ');
}

/** A compiled shape checks without making a copy. */
const compiled = new Map<z.ZodType, z.ZodType>();

/** Checks stored state in place. n8n stores a shared object once, and a parsed copy would share nothing. */
export function assertStoredShape<Shape extends z.ZodType>(
	shape: Shape,
	stored: unknown,
): asserts stored is z.output<Shape> {
	if (memo(compiled, shape, () => z.compile(shape)).validate(stored)) return;
	const { error } = shape.safeParse(stored);
	if (!error) return;
	throw new Fault(
		'setup',
		`The execution's stored state cannot be read (${describeIssues(error)})`,
		'No call was run. Install the same release on every n8n process, and start the workflow again.',
	);
}
