import type { IDataObject, ISupplyDataFunctions } from 'n8n-workflow';
import { isEnabled, needsApproval } from '../../core/calls/policy';
import { Fault } from '../../core/fault';
import { endSessionsOnFinish } from '../shared/sessions';
import { Toolset } from './toolset';

/** What Execute step does on a toolset: it shows the tools that the first question would get, and calls none. */
export async function listForEditor(context: ISupplyDataFunctions): Promise<IDataObject> {
	const startTime = Date.now();
	endSessionsOnFinish(context);
	const toolset = new Toolset(context);
	const parameters = toolset.parameters(0);
	if (!parameters) {
		throw new Fault(
			'setup',
			'This toolset is switched off for the first input item, so it offers no tools',
			'Turn on its Enabled option.',
		);
	}
	const { settings, options } = parameters;
	const source = await toolset.source(0, options);
	const { tools } = await source.catalog();
	const rows = tools.map((tool) => ({
		tool: tool.name,
		enabled: isEnabled(settings, tool.name),
		needsApproval: needsApproval(settings, tool),
		description: tool.description,
	}));
	toolset.show({
		input: { server: source.name },
		output: rows,
		timing: { startTime, executionTime: Date.now() - startTime },
		ending: { executionStatus: 'success' },
	});
	return { tools: rows };
}
