import type { ILoadOptionsFunctions, INodeListSearchResult } from 'n8n-workflow';
import { systemClock as clock } from '../../core/clock';
import { accountSource } from '../../core/models/account';
import { connectModel } from '../../core/models/modelClient';
import { Pacer } from '../../core/models/pacer';
import { matching } from '../shared/matching';
import { accountOf } from './account';
import { PROVIDERS } from './providers';

const TIMEOUT_MS = 20_000;

export async function searchModels(
	context: ILoadOptionsFunctions,
	filter?: string,
): Promise<INodeListSearchResult> {
	const provider = PROVIDERS[String(context.getCurrentNodeParameter('provider') ?? 'openai')];
	const account = accountOf(context, provider, await context.getCredentials(provider.credential));
	const names = await connectModel(accountSource(account, clock), {
		clock,
		pacer: new Pacer(clock),
		timeoutMs: TIMEOUT_MS,
		retries: 0,
	}).listModels();
	return matching(
		names.toSorted().map((name) => ({ name, value: name })),
		filter,
	);
}
