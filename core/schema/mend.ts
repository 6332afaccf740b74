import { digest, isObject, type JsonObject } from '../json';
import { lazy } from '../memo';
import { asText } from '../text';
import { validatorOf, violationOf } from './check';
import {
	containerIn,
	isNonValue,
	mayBeSeveral,
	plainOption,
	respeltNumbersIn,
	scalarIn,
} from './looseText';
import { kindOf, Place, type Shape } from './place';

export interface MendOptions {
	/** The arguments as the model sent them, which shows how it spelt each number. */
	written?: unknown;
	/** Gives the keys of an object that was written as text the names that the schema has. */
	restoreKeys?(value: unknown): unknown;
	/** A schema that may be wrong is only used to read objects and lists that were written as text. */
	isSchemaInDoubt?: boolean;
}

/** The one reading that the schema accepts. With several, any choice would be a guess. */
function onlyAccepted(readings: unknown[], place: Place): unknown {
	const accepted = readings.filter((reading) => reading !== undefined && place.accepts(reading));
	const isClear = accepted.length < 2 || new Set(accepted.map(digest)).size === 1;
	return isClear ? accepted[0] : undefined;
}

function optionsLike(text: string, place: Place): unknown[] {
	if (place.options().length === 0) return [];
	const plain = plainOption(text);
	return place.options().filter((each) => typeof each === 'string' && plainOption(each) === plain);
}

class Mender {
	private readonly respeltNumbers = lazy(() => respeltNumbersIn(asText(this.options.written)));

	constructor(private readonly options: MendOptions) {}

	mend(value: unknown, place: Place): unknown {
		if (place.takesAnything) return value;
		const mended = this.asOneValue(value, place);
		const needsList = !place.takes(kindOf(mended)) && place.takes('array');
		if (!needsList || this.options.isSchemaInDoubt) return mended;
		const lists = place.shapesFor('array').map((shape) => this.asList(mended, shape.child(0)));
		return onlyAccepted(lists, place) ?? mended;
	}

	private asOneValue(value: unknown, place: Place): unknown {
		if (typeof value === 'object' && value !== null) return this.withEntriesMended(value, place);
		if (place.accepts(value)) return value;
		const container = typeof value === 'string' ? containerIn(value) : undefined;
		if (container) return this.unpacked(container, place) ?? value;
		if (this.options.isSchemaInDoubt) return value;
		const reading = onlyAccepted(this.readingsOf(value, place), place);
		return reading === undefined ? value : reading;
	}

	private readingsOf(value: unknown, place: Place): unknown[] {
		if (typeof value === 'string') return [scalarIn(value), ...optionsLike(value, place)];
		if (typeof value === 'boolean') return optionsLike(String(value), place);
		if (typeof value !== 'number' || place.takes('number')) return [];
		// A fraction may have lost digits already: version 1.10 is not version 1.1.
		const isExact = Number.isSafeInteger(value) && !this.respeltNumbers().has(Math.abs(value));
		return isExact ? [String(value)] : [];
	}

	/** Where no text will do, even a faulty object is kept, so that the check names its fault. */
	private unpacked(container: object, place: Place): unknown {
		const mended = this.mend(this.options.restoreKeys?.(container) ?? container, place);
		const fits = place.takes('string') ? place.accepts(mended) : place.takes(kindOf(mended));
		return fits ? mended : undefined;
	}

	private asList(value: unknown, item: Place): unknown[] | undefined {
		// Where lists may nest, as when the schema says nothing of the items, the depth is a guess.
		if (item.takes('array')) return undefined;
		const isOption = typeof value === 'string' && optionsLike(value, item).length > 0;
		const isUnclear = isNonValue(value) || (typeof value === 'string' && mayBeSeveral(value));
		return isUnclear && !isOption ? undefined : [this.asOneValue(value, item)];
	}

	private withEntriesMended(value: object, place: Place): unknown {
		const shapes = place.shapesFor(kindOf(value));
		if (shapes.length === 1) return this.inShape(value, shapes[0]);
		if (place.accepts(value)) return value;
		const readings = shapes.map((shape) => this.inShape(value, shape));
		return onlyAccepted(readings, place) ?? value;
	}

	private inShape(value: object, shape: Shape): unknown {
		if (Array.isArray(value))
			return value.map((entry, index) => this.mend(entry, shape.child(index)));
		const entries: Array<[string, unknown]> = [];
		for (const [key, entry] of Object.entries(value)) {
			const mended = this.mend(entry, shape.child(key));
			if (!this.isFiller(mended, key, shape)) entries.push([key, mended]);
		}
		return Object.fromEntries(entries);
	}

	private isFiller(value: unknown, key: string, shape: Shape): boolean {
		if (this.options.isSchemaInDoubt || !isNonValue(value)) return false;
		const place = shape.child(key);
		// An empty list where an object belongs is a misreading of the schema, which the check names.
		if (value && typeof value === 'object' && !place.takes(kindOf(value))) return false;
		return shape.isOptionalParameter(key) && !place.accepts(value);
	}
}

/**
 * A model's arguments, with each value that the schema refuses put right where it can mean only
 * one thing. A value that the schema accepts is never changed. The result still has to be checked.
 */
export function mendArguments(
	schema: JsonObject,
	args: JsonObject,
	options: MendOptions = {},
): JsonObject {
	const validator = validatorOf(schema);
	if (typeof validator === 'string') return args;
	// A quick check is far cheaper than the time limit that mending needs. A slow one would add to it.
	if (validator.isQuickToCheck(args) && !violationOf(schema, args)) return args;
	try {
		const mended = validator.explore((subschemas) =>
			new Mender(options).mend(args, new Place([subschemas.root], subschemas)),
		);
		return isObject(mended) ? mended : args;
	} catch {
		// The work took too long or the schema is faulty. The check judges the arguments as written.
		return args;
	}
}
