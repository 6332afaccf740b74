import { isObject } from '../../json';
import { totalTokens, type Usage, usageFrom } from '../../models/usage';
import { newConversation, type Question, type Run } from '../state';

export interface Version2Question extends Omit<
	Question,
	'conversation' | 'charts' | 'usage' | 'model' | 'costUsd'
> {
	usage: Omit<Usage, 'cacheWriteTokens' | 'reasoningTokens'>;
}

export interface Version2Run extends Omit<Run, 'version' | 'questions' | 'budget' | 'levels'> {
	version: 2;
	questions: Version2Question[];
}

/** Its one chart was kept with a question's ending, and never drawn. */
function chartsOf(ending: unknown): Question['charts'] {
	if (!isObject(ending) || !isObject(ending.chart)) return [];
	return [{ configuration: ending.chart, title: '', png: null }];
}

/** A question that has begun gets no date and no files, since its turns are signed without them. */
export function migrateVersion2Run(old: Version2Run): Run {
	const questions = old.questions.map((question) => ({
		...question,
		conversation: newConversation(),
		charts: chartsOf(question.ending),
		usage: usageFrom(question.usage),
		model: null,
		// A sum of tokens cannot be priced, since prices depend on each request's size.
		costUsd: totalTokens(usageFrom(question.usage)) > 0 ? null : 0,
	}));
	const setups = old.setups.map((setup) => ({
		...setup,
		agent: { ...setup.agent, drawCharts: false },
	}));
	return { ...old, version: 3, setups, questions, budget: null, levels: {} };
}
