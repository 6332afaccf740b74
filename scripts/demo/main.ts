import { parseArgs } from 'node:util';
import { OWNER } from '../n8n/api';
import { executeManually } from '../n8n/templates';
import { startTemporaryN8n } from '../n8n/temporary';
import { sparePort } from '../standIns/http';
import { serveInbox } from './inboxPage';
import { askForRealModel } from './realModel';
import { setUpDemo } from './setUp';

const USUAL_PORT = 5678;

async function main(): Promise<void> {
	const { values } = parseArgs({
		options: { provider: { type: 'string' }, model: { type: 'string' } },
	});
	const realModel = values.provider
		? await askForRealModel(values.provider, values.model)
		: undefined;
	const n8n = await startTemporaryN8n({ port: await sparePort(USUAL_PORT).catch(() => undefined) });
	const demo = await setUpDemo(n8n, realModel, ({ subject, link }) =>
		console.log(`\nMail: ${subject}${link && `\nReview link: ${link}`}`),
	);
	const workflowId = demo.workflowIds['email-approval'];
	const modelLine = realModel
		? `${realModel.model}, with your key`
		: 'scripted. It is not a real model, and no key is read. For a real one: npm start -- --provider openai';
	console.log(`
Editor:  ${n8n.url}/workflow/${workflowId}
Sign in: ${OWNER.email} / ${OWNER.password}
Inbox:   ${(await serveInbox(demo.inbox)).url}
Model:   ${modelLine}

Asking the workflow's question about ticket T-102. Open the review link within 60 seconds, and press Accept.`);

	const execution = await n8n.reaches(
		await executeManually(n8n, workflowId, 'Start'),
		['success', 'error', 'canceled'],
		Infinity,
	);
	console.log(
		execution.error
			? `\nFailed: ${execution.error}`
			: `\nAnswer: ${execution.json('Answer')[0]?.output}`,
	);
	console.log(
		'\nAsk again from the editor, where the other templates are too. Ctrl-C stops everything and deletes this n8n.',
	);
}

main().catch((error: Error) => {
	console.error(error.message);
	process.exit(1);
});
