import { isObject, type JsonObject } from '../json';
import { lazy, memo } from '../memo';
import type { Subschemas } from './validator';
import { childSchemasOf, propertiesOf, requiredOf } from './walk';

/** Whole numbers and fractions count as one kind. */
export type Kind = 'array' | 'boolean' | 'null' | 'number' | 'object' | 'string';

/** With no other keywords, a value's type decides, and the slower validator need not be asked. */
const TYPE_KEYWORDS = ['type', '$ref', 'allOf', 'anyOf', 'title', 'description', 'default'];

export function kindOf(value: unknown): Kind {
	if (value === null) return 'null';
	return Array.isArray(value) ? 'array' : (typeof value as Kind);
}

function optionsOf(schema: JsonObject): unknown[] | undefined {
	if ('const' in schema) return [schema.const];
	return Array.isArray(schema.enum) ? schema.enum : undefined;
}

function takes(schema: JsonObject, kind: Kind): boolean {
	const types = [schema.type ?? kind].flat().map((type) => (type === 'integer' ? 'number' : type));
	return types.includes(kind) && (optionsOf(schema)?.some((each) => kindOf(each) === kind) ?? true);
}

/** Each way to satisfy all of these schemas, as the schemas whose own keywords then hold. */
function waysToSatisfy(schemas: unknown[], subschemas: Subschemas): JsonObject[][] {
	const waysOfEach = schemas.flatMap((schema): JsonObject[][][] => {
		if (!isObject(schema)) return schema === false ? [[]] : [];
		const own = subschemas.asWritten(schema);
		const parts = [subschemas.targetOf(schema), own.allOf].flat();
		const unions = [own.anyOf, own.oneOf]
			.filter(Array.isArray)
			.map((branches) => branches.flatMap((branch) => waysToSatisfy([branch], subschemas)));
		return [[[own]], waysToSatisfy(parts, subschemas), ...unions];
	});
	return waysOfEach.reduce(
		(ways, next) => ways.flatMap((way) => next.map((more) => [...way, ...more])),
		[[]],
	);
}

/** What a value must look like, with one branch of every union chosen. */
export class Shape {
	private readonly children = new Map<string | number, Place>();
	private readonly tupleLength: number;
	private readonly namesTypesOnly: boolean;
	private readonly namesIntegers: boolean;

	constructor(
		readonly schemas: JsonObject[],
		private readonly subschemas: Subschemas,
	) {
		const tuples = schemas.map(({ prefixItems }) => prefixItems).filter(Array.isArray);
		this.tupleLength = Math.max(0, ...tuples.map(({ length }) => length));
		this.namesTypesOnly = schemas.flatMap(Object.keys).every((key) => TYPE_KEYWORDS.includes(key));
		this.namesIntegers = schemas.flatMap(({ type }) => type).includes('integer');
	}

	/** For a value of a kind that this shape takes. */
	plainlyAccepts(value: unknown): boolean {
		const isFraction = typeof value === 'number' && !Number.isInteger(value);
		return this.namesTypesOnly && !(isFraction && this.namesIntegers);
	}

	child(key: string | number): Place {
		const slot = typeof key === 'number' ? Math.min(key, this.tupleLength) : key;
		return memo(this.children, slot, () => {
			const { subschemas } = this;
			const found = this.schemas.flatMap((own) => childSchemasOf(own, slot, subschemas.matches));
			return new Place(found, subschemas);
		});
	}

	/** An entry of a free-form map is no parameter: there, an empty value may mean "remove this key". */
	isOptionalParameter(key: string): boolean {
		return (
			this.schemas.some((schema) => Object.hasOwn(propertiesOf(schema), key)) &&
			!this.schemas.some((schema) => requiredOf(schema).includes(key))
		);
	}
}

/** A position within a value, with all the schemas that hold there. */
export class Place {
	private readonly shapesByKind = new Map<Kind, Shape[]>();
	private readonly shapes = lazy(() =>
		waysToSatisfy(this.schemas, this.subschemas).map((way) => new Shape(way, this.subschemas)),
	);

	constructor(
		private readonly schemas: unknown[],
		private readonly subschemas: Subschemas,
	) {}

	/** The values that an `enum` or a `const` names here. */
	readonly options = lazy((): unknown[] => {
		const schemas = new Set(this.shapes().flatMap((shape) => shape.schemas));
		return [...new Set([...schemas].flatMap((schema) => optionsOf(schema) ?? []))];
	});

	get takesAnything(): boolean {
		return this.schemas.length === 0;
	}

	shapesFor(kind: Kind): Shape[] {
		return memo(this.shapesByKind, kind, () =>
			this.shapes().filter(({ schemas }) => schemas.every((schema) => takes(schema, kind))),
		);
	}

	takes(kind: Kind): boolean {
		return this.shapesFor(kind).length > 0;
	}

	accepts(value: unknown): boolean {
		const shapes = this.shapesFor(kindOf(value));
		if (shapes.length === 0) return false;
		if (shapes.some((shape) => shape.plainlyAccepts(value))) return true;
		return this.schemas.every((schema) => this.subschemas.accepts(schema, value));
	}
}
