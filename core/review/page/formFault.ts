import { Fault } from '../../fault';
import type { Problem } from '../../schema/plainProblems';
import { listSome, shorten } from '../../text';
import { visibleLine } from '../visible';
import { changeTo, type Field, fieldsOf, jsonBoxOf, pathInWords } from './fields';
import type { Slot } from './slots';

function problemInWords({ path, message }: Problem): string {
	return visibleLine(path.length > 0 ? `"${shorten(pathInWords(path), 100)}" ${message}` : message);
}

export function allInWords(problems: Problem[]): string {
	return listSome(problems.map(problemInWords), 5);
}

type Place = Pick<Field, 'name' | 'path' | 'label'>;

/** Each problem goes to the first control that holds its value, which it names by `naming`. */
export function errorsByControl(
	problems: Problem[],
	places: Place[],
	naming: 'path' | 'label',
): Record<string, string> {
	const placeOf = ({ path }: Problem): Place | undefined =>
		places.find((place) => place.path.every((key, depth) => path[depth] === key));
	const errors: Record<string, string> = {};
	for (const [place, found] of Map.groupBy(problems, placeOf)) {
		if (!place) continue;
		const byLabel = (problem: Problem): Problem => ({
			...problem,
			path: [place.label, ...problem.path.slice(place.path.length)],
		});
		const words = allInWords(naming === 'label' ? found.map(byLabel) : found);
		errors[place.name] = `${words.replace(/^[a-z]/, (first) => first.toUpperCase())}.`;
	}
	return errors;
}

/** A submission that is refused, and knows where on the page its problems are. */
export abstract class FormFault extends Fault {
	/** The words to show at each control of the form, by its name. */
	abstract byControl(form: Map<string, string>): Record<string, string>;
}

/** An edit that cannot run. */
export class EditFault extends FormFault {
	constructor(
		private readonly slot: Slot,
		private readonly problems: Problem[],
	) {
		super(
			'input',
			`The edited arguments of call ${slot.position + 1} (${slot.call.tool}): ${allInWords(problems)}`,
			'Correct them and decide again.',
		);
	}

	byControl(form: Map<string, string>): Record<string, string> {
		const box = jsonBoxOf(this.slot);
		const fields = changeTo(box, form) === undefined ? fieldsOf(this.slot) : [];
		return errorsByControl(this.problems, [...fields, { ...box, path: [], label: '' }], 'path');
	}
}

/** A question has no default: declining it unasked would throw away what was typed into it. */
export class UnmarkedFault extends FormFault {
	constructor(private readonly slots: Slot[]) {
		const numbers = listSome(slots.map(({ position }) => String(position + 1)));
		super('input', `The question of call ${numbers} has no mark`, 'Answer it or decline it.');
	}

	byControl(): Record<string, string> {
		return Object.fromEntries(
			this.slots.map(({ position }) => [`choice${position}`, 'Choose one of these.']),
		);
	}
}
