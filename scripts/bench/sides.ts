import { randomUUID } from 'node:crypto';
import { callOf, Canvas, locate } from '../n8n/workflow';
import { until } from '../standIns/http';
import { type Api, MODEL_NAME } from '../standIns/models/scriptedModel';
import type { Rig, Side } from './rig';

const ADDRESSES = { fromEmail: 'n8n@example.com', toEmail: 'ops@example.com' };
const KEY = '={{ { key: $json.question + "-0" } }}';
const MOST_STEPS = 500;
/** The last of many approvers must not run out of time. */
const TIMEOUT_SECONDS = 3_600;

const frame = (): Canvas => new Canvas().withTrigger().add('Done', 'base.noOp');

function modelCredential({ n8n, model }: Rig, api: Api): ReturnType<typeof n8n.credential> {
	const { type, data } = model.through(api);
	return n8n.credential(type, data);
}

export function ourAgent({
	approves = false,
	options = {},
	toEmail = ADDRESSES.toEmail,
	api = 'openaiChat' as Api,
	provider = '',
	waitOptions = {},
} = {}): Side {
	return async (rig) => {
		const { n8n, server, inbox } = rig;
		const parameters = {
			provider: provider || rig.model.through(api).provider,
			model: locate(MODEL_NAME),
			question: '={{ $json.question }}',
			options: { maxSteps: MOST_STEPS, ...options },
		};
		return frame()
			.add('Agent', 'our.aiInsightAgent', {
				parameters,
				credentials: await modelCredential(rig, api),
			})
			.add('Tools', 'our.mcpToolset', {
				parameters: { approval: approves ? 'always' : 'never' },
				credentials: await n8n.credential('mcpInsightServerApi', { url: server.url }),
			})
			.add('Wait', 'our.waitForApproval', {
				parameters: { ...ADDRESSES, toEmail, timeout: TIMEOUT_SECONDS, options: waitOptions },
				credentials: await n8n.credential('smtp', inbox.credential),
			})
			.connect('Items', 'Agent')
			.connect('Tools', 'Agent', 0, 'ai_tool')
			.connect('Agent', 'Done')
			.connect('Agent', 'Wait', 1)
			.connect('Wait', 'Agent');
	};
}

export const throughPortal: Side = async (rig) => {
	const path = randomUUID();
	const portal = { webhookId: path, parameters: { path } };
	await rig.n8n.publish(new Canvas().add('Portal', 'our.approvalPortal', portal).workflow);
	const portalUrl = `${rig.n8n.url}/webhook/${path}`;
	await until('the portal', async () => (await fetch(`${portalUrl}?probe`)).ok);
	return ourAgent({ approves: true, waitOptions: { portalUrl } })(rig);
};

interface ModelNode {
	type: string;
	api: Api;
	parameters: object;
}

export const openaiNode = (responsesApiEnabled: boolean): ModelNode => ({
	type: 'ai.lmChatOpenAi@1.3',
	api: 'openaiChat',
	parameters: { responsesApiEnabled },
});

export const anthropicNode = (promptCaching: '5m' | 'disabled'): ModelNode => ({
	type: 'ai.lmChatAnthropic@1.3',
	api: 'anthropic',
	parameters: { options: { promptCaching } },
});

export const throughChatModel: Side = async (rig) => {
	const { type, api, parameters } = openaiNode(false);
	return (await ourAgent({ provider: 'chatModel' })(rig))
		.add('Model', type, {
			parameters: { model: locate(MODEL_NAME), ...parameters },
			credentials: await modelCredential(rig, api),
		})
		.connect('Model', 'Agent', 0, 'ai_languageModel');
};

export function builtInAgent(
	version: string,
	{ approves = false, options = {}, model = openaiNode(false) } = {},
): Side {
	return async (rig) => {
		const { n8n, server, inbox } = rig;
		const canvas = frame()
			.add('Agent', `ai.agent@${version}`, {
				parameters: {
					promptType: 'define',
					text: '={{ $json.question }}',
					options: { maxIterations: MOST_STEPS, ...options },
				},
			})
			.add('Model', model.type, {
				parameters: { model: locate(MODEL_NAME), ...model.parameters },
				credentials: await modelCredential(rig, model.api),
			})
			.add('Tools', 'ai.mcpClientTool@1.4', { parameters: { endpointUrl: server.url } })
			.connect('Model', 'Agent', 0, 'ai_languageModel');
		if (!approves)
			return canvas
				.connect('Items', 'Agent')
				.connect('Tools', 'Agent', 0, 'ai_tool')
				.connect('Agent', 'Done');
		// With review, the built-in agent is right only when it gets one item at a time.
		return canvas
			.add('Review', 'base.emailSendHitlTool@2.1', {
				webhookId: `${canvas.path}-review`,
				parameters: { ...ADDRESSES, operation: 'sendAndWait', subject: 'Approve?' },
				credentials: await n8n.credential('smtp', inbox.credential),
			})
			.add('Loop', 'base.splitInBatches@3')
			.connect('Tools', 'Review', 0, 'ai_tool')
			.connect('Review', 'Agent', 0, 'ai_tool')
			.connect('Items', 'Loop')
			.connect('Loop', 'Done')
			.connect('Loop', 'Agent', 1)
			.connect('Agent', 'Loop');
	};
}

export const EXPECTED = '=value-of-{{ $json.question }}-0;';

export const LOOKUP: object = callOf('lookup', KEY);

export function ourConnector(
	parameters = LOOKUP,
	credentialFor = ({ server }: Rig): object => ({ url: server.url }),
): Side {
	return async (rig) =>
		frame()
			.add('Connector', 'our.mcpConnector', {
				parameters,
				credentials: await rig.n8n.credential('mcpInsightServerApi', credentialFor(rig)),
			})
			.connect('Items', 'Connector')
			.connect('Connector', 'Done');
}

export const builtInClient: Side = async ({ server }) =>
	frame()
		.add('Call', 'ai.mcpClient@1.1', {
			parameters: {
				endpointUrl: server.url,
				tool: locate('lookup'),
				inputMode: 'json',
				jsonInput: KEY,
			},
		})
		.connect('Items', 'Call')
		.connect('Call', 'Done');
