import { newConversation, type Question, type Run } from '../state';

export interface Version2Run extends Omit<Run, 'version' | 'questions'> {
	version: 2;
	questions: Array<Omit<Question, 'conversation'>>;
}

/** A question that has begun gets no date and no files, since its turns are signed without them. */
export function migrateVersion2Run(old: Version2Run): Run {
	const questions = old.questions.map((question) => ({
		...question,
		conversation: newConversation(),
	}));
	return { ...old, version: 3, questions };
}
