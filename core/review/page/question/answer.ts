import { isObject, type JsonObject } from '../../../json';
import { problemsOf } from '../../../schema/check';
import type { Problem } from '../../../schema/plainProblems';
import { changeTo, checkboxName, type Field, withPlainLineEnds } from '../fields';
import { type Reading, readField } from '../formEdit';
import { allInWords, errorsByControl, FormFault } from '../formFault';
import type { Slot } from '../slots';
import { askedNames, formSchemaOf, questionFields } from './questionFields';
import { withOffset } from './wallClock';

/** The zone in which the form was drawn. The portal's may differ from that of the node that reads it. */
export const TIME_ZONE_FIELD = 'timeZone';

const zoneOf = (form: Map<string, string>): string => form.get(TIME_ZONE_FIELD) ?? 'UTC';

/** An answer that the server would not take. */
class AnswerFault extends FormFault {
	constructor(
		private readonly slot: Slot,
		private readonly problems: Problem[],
	) {
		super(
			'input',
			`The answer for call ${slot.position + 1} (${slot.call.tool}) was not sent: ${allInWords(problems)}`,
			'Correct it and send it again.',
		);
	}

	byControl(form: Map<string, string>): Record<string, string> {
		return errorsByControl(this.problems, questionFields(this.slot, zoneOf(form)), 'label');
	}
}

/** A server fills its default in for what is left out, so a default that was cleared is sent as empty. */
function readAnswer(field: Field, form: Map<string, string>): Reading {
	const { name, kind, text, options, isRequired } = field;
	if (kind === 'several') {
		const ticked = options.filter((_, place) => form.has(checkboxName(field, place)));
		const isSent = ticked.length > 0 || isRequired || field.value !== undefined;
		return { value: isSent ? ticked.map((option) => JSON.parse(option.text)) : undefined };
	}
	const typed = withPlainLineEnds(form.get(name) ?? '');
	if (typed === '' && kind === 'text' && field.value !== undefined)
		return isRequired && text ? { message: 'is required' } : { value: '' };
	if (typed.trim() === '') return isRequired ? { message: 'is required' } : { value: undefined };
	if (kind !== 'dateTime') return readField(field, typed);
	const isUntouched = changeTo(field, form) === undefined;
	return { value: isUntouched ? field.value : withOffset(typed.trim(), zoneOf(form)) };
}

function problemsIn(slot: Slot, answer: JsonObject): Problem[] {
	const schema = formSchemaOf(slot);
	const asked = new Set(askedNames(schema));
	const stray = Object.keys(answer).find((name) => !asked.has(name));
	if (stray !== undefined) return [{ path: [stray], message: 'was not asked for' }];
	return asked.size === 0 ? [] : problemsOf(schema, answer);
}

export function assertAnswerFits(slot: Slot, answer: JsonObject): void {
	const problems = problemsIn(slot, answer);
	if (problems.length > 0) throw new AnswerFault(slot, problems);
}

/** Only what the form holds: a default counts because it stood in a control, and came back in it. */
export function answerFromForm(slot: Slot, form: Map<string, string>): JsonObject {
	const entries: Array<[string, unknown]> = [];
	const unread: Problem[] = [];
	for (const field of questionFields(slot, zoneOf(form))) {
		const { path } = field;
		const reading = readAnswer(field, form);
		if ('message' in reading) unread.push({ path, message: reading.message });
		else if (path.length > 0) entries.push([path[0], reading.value]);
		else if (isObject(reading.value)) return reading.value;
		else unread.push({ path, message: 'must be a JSON object' });
	}
	const answer = Object.fromEntries(entries.filter(([, value]) => value !== undefined));
	if (unread.length === 0) return answer;
	const isRead = ({ path }: Problem): boolean => !unread.some((each) => each.path[0] === path[0]);
	throw new AnswerFault(slot, [...unread, ...problemsIn(slot, answer).filter(isRead)]);
}
