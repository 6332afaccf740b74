import { withoutChatPictures } from '../../core/answer/chatPictures';
import { rememberedReply } from '../../core/answer/answer';
import { type Question, type Run, warn } from '../../core/run/state';
import { messageOf } from '../../core/fault';
import { digest } from '../../core/json';
import type { SubNodes } from './subNodes';

/** The part of LangChain's memory that n8n's memory sub-nodes all have. */
interface Memory {
	loadMemoryVariables(values: object): Promise<{ chat_history?: StoredMessage[] }>;
	saveContext(input: { input: string }, output: { output: string }): Promise<void>;
}

interface StoredMessage {
	getType(): string;
	content: string | Array<{ text?: string }>;
}

export async function loadHistory(
	subNodes: SubNodes,
	question: number,
): Promise<Question['history']> {
	const memory = (await subNodes.memory(question)) as Memory;
	const { chat_history: messages = [] } = await memory.loadMemoryVariables({});
	// Another agent's tool messages cannot be replayed without the turns that asked for them.
	const history = messages.flatMap((message): Question['history'] => {
		const { content } = message;
		const text =
			typeof content === 'string' ? content : content.map((part) => part.text ?? '').join('');
		const type = message.getType();
		return text.trim() && type !== 'tool'
			? [{ role: type === 'ai' ? 'assistant' : 'user', text: withoutChatPictures(text) }]
			: [];
	});
	const firstQuestion = history.findIndex(({ role }) => role === 'user');
	return firstQuestion < 0 ? [] : history.slice(firstQuestion);
}

/** Saves in input order. A memory that fails does not cost the answer. */
export async function saveAnswers(subNodes: SubNodes, run: Run): Promise<void> {
	for (const [index, question] of run.questions.entries()) {
		const output = rememberedReply(run, question);
		if (output === undefined || digest(output) === question.remembered) continue;
		question.remembered = digest(output);
		try {
			const memory = (await subNodes.memory(index)) as Memory;
			await memory.saveContext({ input: question.text }, { output });
		} catch (error) {
			warn(question, `The memory could not save this answer: ${messageOf(error)}`);
		}
	}
}
