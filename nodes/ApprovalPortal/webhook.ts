import type { IWebhookFunctions, IWebhookResponseData } from 'n8n-workflow';
import { refusal } from '../../core/review/page/refusals';
import { send, sendFailure, wantsJson } from '../shared/review/http';
import { instanceMark, type ProbeReply } from '../shared/review/probe';
import { answerApprover } from './answerApprover';
import { admissionOf, hasSignIn, hasSlackButtons, ownUrl } from './portal';
import { answerSlack, isForSlackButtons, lacksSlackSecret } from './slackButtons';

async function describePortal(context: IWebhookFunctions): Promise<ProbeReply> {
	return {
		instance: instanceMark(context),
		path: ownUrl(context).pathname,
		hasSignIn: hasSignIn(context),
		hasSlackButtons: hasSlackButtons(context),
		lacksSlackSecret: await lacksSlackSecret(context),
	};
}

export async function webhook(context: IWebhookFunctions): Promise<IWebhookResponseData> {
	try {
		const query = new URL(context.getRequestObject().url, 'http://n8n').searchParams;
		if (query.has('probe'))
			return send(context, { status: 200, body: await describePortal(context) });
		if (isForSlackButtons(context)) return await answerSlack(context);
		const admission = admissionOf(context, query);
		if (hasSignIn(context)) {
			const { answerAfterSignIn, answerProvider } = await import('./signIn');
			if (admission) return await answerAfterSignIn(context, admission, query);
			if (query.has('state')) return await answerProvider(context, query);
		} else if (admission) {
			return await answerApprover(context, admission);
		}
		return send(context, refusal({ wantsJson: wantsJson(context) }, 'invalid'));
	} catch (error) {
		return sendFailure(context, error);
	}
}
