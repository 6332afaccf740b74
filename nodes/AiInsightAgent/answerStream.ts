import type { IExecuteFunctions } from 'n8n-workflow';
import { memo } from '../../core/memo';
import { chatPictures } from '../../core/answer/chatPictures';
import { ImageFilter } from '../../core/report/withoutImages';
import type { Question } from '../../core/run/state';
import { binaryStorage } from './binaryStorage';
import { isInChat } from './chat';

/** The text that one pass streams, with no image that a reader's browser would fetch. */
export class AnswerStream {
	private readonly filters = new Map<number, ImageFilter>();
	/** n8n's chat shows all of a pass in one bubble, where two questions' pieces could join into an image. */
	private readonly isOneText: boolean;
	private chatText = '';

	constructor(private readonly context: IExecuteFunctions) {
		this.isOneText = context.getChatTrigger() !== null;
	}

	write(question: number, text: string): void {
		const item = this.isOneText ? 0 : question;
		if (!this.filters.has(item)) this.context.sendChunk('begin', item);
		this.send(item, memo(this.filters, item, () => new ImageFilter()).push(text));
	}

	/** In a chat, the pictures of the questions that were answered follow all that the model wrote. */
	async end(questions: Question[]): Promise<void> {
		const answered = questions.filter(({ ending }) => ending?.finishReason === 'answered');
		for (const [item, filter] of this.filters) {
			this.send(item, filter.end());
			if (isInChat(this.context))
				this.send(item, await chatPictures(this.chatText, answered, binaryStorage(this.context)));
			this.context.sendChunk('end', item);
		}
	}

	private send(item: number, text: string): void {
		if (this.isOneText) this.chatText += text;
		if (text) this.context.sendChunk('item', item, text);
	}
}
