import { Fault } from '../../fault';
import type { Problem } from '../../schema/plainProblems';
import { listSome, shorten } from '../../text';
import { visibleLine } from '../visible';
import { changeTo, fieldsOf, jsonBoxOf, pathInWords } from './fields';
import type { Slot } from './slots';

function problemInWords({ path, message }: Problem): string {
	return visibleLine(path.length > 0 ? `"${shorten(pathInWords(path), 100)}" ${message}` : message);
}

const allInWords = (problems: Problem[]): string => listSome(problems.map(problemInWords), 5);

/** An edit that cannot run. It knows where each of its problems is. */
export class EditFault extends Fault {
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

	/** The words to show at each control of the form, by its name. */
	byControl(form: Map<string, string>): Record<string, string> {
		const box = jsonBoxOf(this.slot);
		const fields = changeTo(box, form) === undefined ? fieldsOf(this.slot) : [];
		const controlOf = ({ path }: Problem): string =>
			(fields.find((field) => field.path.every((key, depth) => path[depth] === key)) ?? box).name;
		return Object.fromEntries(
			[...Map.groupBy(this.problems, controlOf)].map(([name, problems]) => [
				name,
				`${allInWords(problems).replace(/^[a-z]/, (first) => first.toUpperCase())}.`,
			]),
		);
	}
}
