import type {
	ICredentialsDecrypted,
	ICredentialTestFunctions,
	ILoadOptionsFunctions,
	INodeCredentialTestResult,
	INodeListSearchResult,
	INodePropertyOptions,
} from 'n8n-workflow';
import { Fault, toFault } from '../../core/fault';
import { matching } from './matching';
import { reportingFaults, reportingInLocator } from './nodeError';

type Picker = 'getTools' | 'getPinnedTools' | 'getPrompts' | 'getResources' | 'getServerNames';

// The MCP client loads when a list is first opened, not when n8n starts.
async function list(
	context: ILoadOptionsFunctions,
	picker: Picker,
): Promise<INodePropertyOptions[]> {
	return (await import('./pickers'))[picker](context);
}

/** Beside a plain list, the editor shows only an error's message, and as HTML. */
async function withRemedy(error: unknown): Promise<never> {
	const { markup } = await import('../../core/review/html');
	const { code, explanation } = toFault(error);
	throw new Fault(code, markup`${explanation}`.markup, '');
}

function loader(picker: Picker): (this: ILoadOptionsFunctions) => Promise<INodePropertyOptions[]> {
	return function () {
		return reportingFaults(this, () => list(this, picker).catch(withRemedy));
	};
}

function searcher(
	picker: Picker,
): (this: ILoadOptionsFunctions, filter?: string) => Promise<INodeListSearchResult> {
	return function (filter) {
		return reportingInLocator(this, async () => matching(await list(this, picker), filter));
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
