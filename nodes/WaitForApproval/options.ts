import { numberOption, optionsCollection, switchOption, textOption } from '../shared/properties';

export const options = optionsCollection([
	numberOption(
		'approvalsRequired',
		'Approvals Required',
		1,
		'How many different approvers must accept a call. One rejection ends it.',
	),
	textOption(
		'excludeApprovers',
		'Exclude Approvers',
		'Who may not decide the call, such as whoever asked for it. They get no message.',
		'requester@example.com',
	),
	numberOption(
		'remindAfter',
		'Remind After',
		30,
		'Seconds until those who have not voted get one reminder. It must be less than the timeout.',
	),
	textOption(
		'escalateTo',
		'Escalate To',
		'Who is asked, with a fresh timeout, when the time runs out',
		'lead@example.com',
	),
	switchOption(
		'allowEdits',
		'Allow Edits',
		"Whether approvers may change a call's arguments. An edited call goes down the branch again.",
		true,
	),
	textOption(
		'portalUrl',
		'Portal URL',
		'The Production URL of an Approval Portal. Links then lead there, and always say where things stand.',
		'https://n8n.example.com/webhook/approvals',
	),
	textOption('subject', 'Subject', "The message's subject", 'Refund for ticket T-101'),
	textOption(
		'context',
		'Context',
		'Text that is shown with the call',
		'Asked for by the billing team',
		3,
	),
	{
		displayName: 'Standing Approvals',
		name: 'standingApprovals',
		type: 'options',
		default: 'readOnly',
		description: 'For which tools an approver may let a vote stand for the rest of the run',
		options: [
			{ name: 'Read-Only Tools', value: 'readOnly', description: "By the server's own hint" },
			{ name: 'All Tools', value: 'all', description: 'Except those under Always Ask For' },
			{ name: 'None', value: 'none' },
		],
	},
]);
