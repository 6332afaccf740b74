import type {
	ICredentialsDecrypted,
	ICredentialTestFunctions,
	ILoadOptionsFunctions,
	INodeCredentialTestResult,
	INodeListSearchResult,
	INodePropertyOptions,
} from 'n8n-workflow';
import { matching } from './matching';
import { reportingFaults } from './nodeError';

type Picker = 'getTools' | 'getPinnedTools' | 'getPrompts' | 'getResources' | 'getServerNames';

// The MCP client loads when a list is first opened, not when n8n starts.
function loader(picker: Picker): (this: ILoadOptionsFunctions) => Promise<INodePropertyOptions[]> {
	return function () {
		return reportingFaults(this, async () => (await import('./pickers'))[picker](this));
	};
}

function searcher(
	picker: Picker,
): (this: ILoadOptionsFunctions, filter?: string) => Promise<INodeListSearchResult> {
	return async function (filter) {
		return matching(await loader(picker).call(this), filter);
	};
}

export const serverMethods = {
	credentialTest: {
		async testServer(
			this: ICredentialTestFunctions,
			credential: ICredentialsDecrypted,
		): Promise<INodeCredentialTestResult> {
			return (await import('./credentialTest')).testServer(this, credential);
		},
	},
	loadOptions: {
		getTools: loader('getTools'),
		getPinnedTools: loader('getPinnedTools'),
		getPrompts: loader('getPrompts'),
		getServerNames: loader('getServerNames'),
	},
	listSearch: {
		searchTools: searcher('getTools'),
		searchPrompts: searcher('getPrompts'),
		searchResources: searcher('getResources'),
	},
};
