import type { Conversation, Step } from '../../standIns/models/dialect';
import { helpdeskStep, TICKET_EXAMPLES } from './helpdesk';
import { ordersStep } from './orders';
import { salesStep } from './sales';

export const UNDERSTOOD = `The scripted model understands the templates' own questions, and these about tickets:

${TICKET_EXAMPLES.map((example) => `- ${example}`).join('\n')}

For any other question, use a real model: \`npm start -- --provider openai\``;

/** Not a language model: it picks calls by keyword, and says so when it knows none. */
export function demoScript(conversation: Conversation): Step {
	const has = (tool: string): boolean => conversation.tools.some(({ name }) => name === tool);
	let step: Step | undefined;
	if (has('list_tickets')) step = helpdeskStep(conversation);
	else if (has('search_objects')) step = salesStep(conversation);
	else if (has('execute_sql')) step = ordersStep(conversation);
	return step ?? { text: UNDERSTOOD };
}
