import { timingSafeEqual } from 'node:crypto';
import type { IExecuteFunctions, IWebhookFunctions } from 'n8n-workflow';
import type { Link } from '../../core/review/page/answerVisit';

export function signedLink(
	context: IExecuteFunctions | IWebhookFunctions,
	{ round, approver, decision }: Link,
): string {
	return (context as IExecuteFunctions).getSignedResumeUrl({
		round,
		approver,
		...(decision && { decision }),
	});
}

/**
 * n8n also lets a request through on the execution's resume token, which the chat's client and
 * `$execution.resumeUrl` have, and then checks nothing of the query. So the signature is checked here too.
 */
export function verifiedLink(context: IWebhookFunctions): Link | undefined {
	const { round, approver, decision, signature } = context.getQueryData() as Record<
		string,
		unknown
	>;
	const link = {
		round: String(round),
		approver: String(approver),
		decision: decision === undefined ? undefined : String(decision),
	};
	const expected = Buffer.from(
		new URL(signedLink(context, link)).searchParams.get('signature') as string,
	);
	const given = Buffer.from(String(signature));
	return given.length === expected.length && timingSafeEqual(given, expected) ? link : undefined;
}
