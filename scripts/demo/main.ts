import { parseArgs } from 'node:util';
import { type Execution, OWNER } from '../n8n/api';
import { executeManually } from '../n8n/templates';
import { startTemporaryN8n } from '../n8n/temporary';
import { serveInbox } from './inboxPage';
import { askForRealModel } from './realModel';
import { UNDERSTOOD } from './script';
import { setUpDemo } from './setUp';
import { waitForEnter } from './waitForEnter';

const USUAL_PORT = 5678;

async function main(): Promise<void> {
	const { values } = parseArgs({
		options: { provider: { type: 'string' }, model: { type: 'string' } },
	});
	const realModel = values.provider
		? await askForRealModel(values.provider, values.model)
		: undefined;
	const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
	const n8n = await startTemporaryN8n({
		preferredPort: USUAL_PORT,
		env: { GENERIC_TIMEZONE: timeZone, TZ: timeZone },
	});
	const demo = await setUpDemo(n8n, realModel, ({ subject, link }) =>
		console.log(`\nMail: ${subject}${link && `\nReview link: ${link}`}`),
	);
	const inbox = await serveInbox(demo.inbox);
	const run = async (name: string, trigger: string): Promise<Execution> =>
		n8n.reaches(
			await executeManually(n8n, demo.workflowIds[name], trigger),
			['success', 'error', 'crashed', 'canceled'],
			Infinity,
		);
	console.log(`
Editor:  ${n8n.url}/workflow/${demo.workflowIds['email-approval']}
Sign in: ${OWNER.email} / ${OWNER.password}
Inbox:   ${inbox.url}
Model:   ${realModel ? `${realModel.model}, with your key` : 'scripted. It is not a real model, and no key is read.'}
`);

	await waitForEnter(
		'Press Enter to ask the first question. You then have 60 seconds to approve its call.',
	);
	console.log(
		'Asking to close ticket T-102. Open the review link within 60 seconds, and press Accept.',
	);
	const asked = await run('email-approval', 'Start');
	console.log(
		asked.error ? `\nFailed: ${asked.error}` : `\nAnswer: ${asked.json('Answer')[0]?.output}`,
	);

	if (realModel) {
		console.log(
			'\nTo see a report with charts, execute "Monday report" in the editor, and open the inbox.',
		);
	} else {
		const { error } = await run('monday-report', 'Every Monday');
		const place = demo.inbox.mails.findLastIndex(({ subject }) => subject.startsWith('Monday'));
		console.log(error ? `\nThe report failed: ${error}` : `Read it: ${inbox.url}/${place + 1}`);
		console.log(`\n${UNDERSTOOD}`);
	}
	console.log(
		'\nAsk your own questions in the editor\'s "Chat with approval cards", which remembers the earlier ones.\nCtrl-C stops everything and deletes this n8n.',
	);
}

main().catch((error: Error) => {
	console.error(error.message);
	process.exit(1);
});
