import type { ICredentialDataDecryptedObject, IExecuteFunctions } from 'n8n-workflow';
import { Fault } from '../../core/fault';
import { memo } from '../../core/memo';
import type { ModelAccount } from '../../core/models/account';
import { credentialPerItem, readText } from '../shared/parameters';
import { credentialDomains, type HasEgressFilter, networkOf } from '../shared/route';
import { type Provider, PROVIDERS } from './providers';
import type { RunOptions } from './readSettings';

export function accountOf(
	context: HasEgressFilter,
	provider: Provider,
	credential: ICredentialDataDecryptedObject,
	openAiApi = 'auto',
): ModelAccount {
	const baseUrl = (readText(credential[provider.urlField]) || provider.defaultUrl).replace(
		/\/+$/,
		'',
	);
	const url = URL.parse(baseUrl);
	if (!url || !/^https?:$/.test(url.protocol)) {
		throw new Fault(
			'setup',
			`The base URL in the ${provider.name} credential is not valid`,
			`Give a full address, such as ${provider.defaultUrl}.`,
		);
	}
	const headers: Record<string, string> = {};
	if (readText(credential.organizationId))
		headers['openai-organization'] = readText(credential.organizationId);
	if (credential.header && readText(credential.headerName))
		headers[readText(credential.headerName).toLowerCase()] = readText(credential.headerValue);
	return {
		api: provider.api(url, openAiApi),
		baseUrl,
		apiKey: readText(credential.apiKey),
		headers,
		route: { network: networkOf(context), assertAllowed: credentialDomains(credential, baseUrl) },
	};
}

type Accounts = (question: number) => Promise<ModelAccount>;

/** Each question's model account, read when it is first needed. */
export function modelAccounts(
	questions: IExecuteFunctions,
	{ provider: name, openAiApi }: RunOptions,
): Accounts {
	const provider = PROVIDERS[name];
	if (!provider) {
		const remedy =
			'Choose a provider. Only Single Tool mode, with mapped arguments and a raw or templated result, needs none.';
		return () =>
			Promise.reject(
				new Fault('setup', 'These settings need a model, and the provider is No Model', remedy),
			);
	}
	const credentialAt = credentialPerItem(questions, provider.credential);
	const accounts = new Map<object, ModelAccount>();
	return async (question) => {
		const credential = await credentialAt(question);
		return memo(accounts, credential, () => accountOf(questions, provider, credential, openAiApi));
	};
}
