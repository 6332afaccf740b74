import type { IExecuteFunctions } from 'n8n-workflow';
import { memo } from '../../core/memo';
import { ImageFilter } from '../../core/report/withoutImages';

/** The text that one pass streams, with no image that a reader's browser would fetch. */
export class AnswerStream {
	private readonly filters = new Map<number, ImageFilter>();
	/** n8n's chat shows all of a pass in one bubble, where two questions' pieces could join into an image. */
	private readonly isOneText: boolean;

	constructor(private readonly context: IExecuteFunctions) {
		this.isOneText = context.getChatTrigger() !== null;
	}

	write(question: number, text: string): void {
		const item = this.isOneText ? 0 : question;
		if (!this.filters.has(item)) this.context.sendChunk('begin', item);
		this.send(item, memo(this.filters, item, () => new ImageFilter()).push(text));
	}

	end(): void {
		for (const [item, filter] of this.filters) {
			this.send(item, filter.end());
			this.context.sendChunk('end', item);
		}
	}

	private send(item: number, text: string): void {
		if (text) this.context.sendChunk('item', item, text);
	}
}
