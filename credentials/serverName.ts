import type { INodeProperties } from 'n8n-workflow';

export const serverName: INodeProperties = {
	displayName: 'Server Name',
	name: 'serverName',
	type: 'string',
	default: '',
	placeholder: 'e.g. Helpdesk',
	description:
		"What approvers, the model and the audit call this server. By default, the URL's host.",
};
