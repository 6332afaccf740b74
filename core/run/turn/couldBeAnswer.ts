import { ranOf } from '../../calls/call';
import { digest, isObject, type JsonObject, tryParseJson } from '../../json';
import type { RequestedCall } from '../../models/model';
import { ARGUMENT_FIELDS } from '../../models/written/calls';
import { retoldCall } from '../../prompt/transcript';
import { withoutReferences } from '../../schema/inline';
import { propertiesOf } from '../../schema/walk';
import { asText } from '../../text';
import { settledCalls } from '../state';
import type { Work } from '../work';

function asksForCall(schema: JsonObject): boolean {
	const fields = propertiesOf(isObject(schema.items) ? schema.items : schema);
	return 'name' in fields && ARGUMENT_FIELDS.some((field) => field in fields);
}

/** JSON in the form of a call is an answer if that form was asked for, or if it reports a call that ran. */
export function couldBeAnswer(work: Work, { name, args }: RequestedCall): boolean {
	const { outputSchema } = work.toolbox.setup.agent;
	if (outputSchema && asksForCall(withoutReferences(outputSchema))) return true;
	const written = digest(tryParseJson(asText(args)));
	return settledCalls(work.question)
		.filter((call) => ranOf(call)?.outcome === 'success')
		.map((call) => retoldCall(work, call))
		.some((made) => made.name === name && digest(made.args) === written);
}
