import type { ILoadOptionsFunctions, ResourceMapperFields } from 'n8n-workflow';
import { Fault, toFault } from '../../core/fault';
import type { JsonObject } from '../../core/json';
import { markup } from '../../core/review/html';
import { parametersOf } from '../../core/schema/fit';
import { readLocator } from '../shared/parameters';
import { currentPrompts, currentTools } from '../shared/pickers';
import { argumentFields, schemaOfPrompt } from './argumentFields';
import { argumentNotes } from './argumentNotes';
import type { Subject } from './properties';

async function findSchema(
	context: ILoadOptionsFunctions,
	subject: Subject,
	name: string,
): Promise<JsonObject> {
	if (subject === 'tool') {
		const tool = (await currentTools(context)).find((each) => each.name === name);
		if (tool) return parametersOf(tool.inputSchema);
	} else {
		const prompt = (await currentPrompts(context)).find((each) => each.name === name);
		if (prompt) return schemaOfPrompt(prompt);
	}
	throw new Fault(
		'input',
		`The server has no ${subject} called "${name}"`,
		'Pick one from the list.',
	);
}

/** A failure must not become an empty list, for which the editor would drop the fields' values. */
export async function getArgumentFields(
	context: ILoadOptionsFunctions,
	subject: Subject,
): Promise<ResourceMapperFields> {
	const name = readLocator(context.getCurrentNodeParameter(subject));
	return { fields: name ? argumentFields(await findSchema(context, subject, name)) : [] };
}

async function notesFor(context: ILoadOptionsFunctions, subject: Subject): Promise<string> {
	const name = readLocator(context.getCurrentNodeParameter(subject));
	if (!name) return `Choose a ${subject} to see its arguments.`;
	const notes = argumentNotes(await findSchema(context, subject, name));
	return notes || `This ${subject} takes no arguments.`;
}

/** A failure is a note too, since the editor shows no error of a resource mapper. */
export async function getArgumentNotes(
	context: ILoadOptionsFunctions,
	subject: Subject,
): Promise<ResourceMapperFields> {
	const emptyFieldsNotice = await notesFor(context, subject).catch(
		(error: unknown) => markup`${toFault(error).explanation}`.markup,
	);
	return { fields: [], emptyFieldsNotice };
}
