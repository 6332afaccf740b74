import type { IExecuteFunctions } from 'n8n-workflow';
import { systemClock } from '../../core/clock';
import { memo } from '../../core/memo';
import { accountSource } from '../../core/models/account';
import type { StoredApiName } from '../../core/models/apis';
import type { ModelSource } from '../../core/models/model';
import { modelAccounts } from './account';
import { ChatModels } from './chatModels';
import type { RunOptions } from './readSettings';
import type { SubNodes } from './subNodes';

/** Questions that use the same model are given the same source. */
export interface Models {
	/** The API of the question's first model. Throws if that model, or the fallback, is not set up. */
	check(question: number): Promise<StoredApiName>;
	first(question: number): Promise<ModelSource>;
	fallback(question: number): Promise<ModelSource>;
}

export function modelsOf(
	context: IExecuteFunctions,
	subNodes: SubNodes,
	options: RunOptions,
): Models {
	const nodes = new ChatModels(context, subNodes, options);
	const isNode = nodes.roles.includes('first');
	const accounts = modelAccounts(subNodes.questions, options);
	const sources = new Map<object, ModelSource>();
	return {
		async check(question) {
			await nodes.all(question);
			return isNode ? 'chatModel' : (await accounts(question)).api;
		},
		async first(question) {
			if (isNode) return nodes.source('first', question);
			const account = await accounts(question);
			return memo(sources, account, () => accountSource(account, systemClock));
		},
		fallback: (question) => nodes.source('fallback', question),
	};
}
