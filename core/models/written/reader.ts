import { AnswerStream } from './answerStream';
import type { ModelAdapter, ModelReply, ModelRequest, ModelSettings } from '../model';
import { findWrittenCalls } from './calls';
import { withoutReasoning } from './reasoning';

function withWrittenCalls(reply: ModelReply, request: ModelRequest): ModelReply {
	if (reply.ending !== 'complete' || reply.calls.length > 0 || request.tools.length === 0)
		return reply;
	const written = findWrittenCalls(reply.text, request);
	if (written.kind === 'none') return reply;
	if (written.kind === 'calls')
		return { ...reply, text: written.text, calls: written.calls, native: null };
	const reason = 'a tool call written as text, which cannot be read';
	return { ...reply, ending: 'garbled', reason, text: '' };
}

/** Takes out of any adapter's text the reasoning and the calls that a model wrote into it. */
export class WrittenReplyReader {
	/** By model. Reasoning without its opening tag looks like an answer, unless it is expected. */
	private readonly loneClosingTags = new Map<string, string>();

	async reply(
		adapter: ModelAdapter,
		settings: ModelSettings,
		request: ModelRequest,
	): Promise<ModelReply> {
		const { onText, tools } = request;
		const expected = {
			calls: tools.length > 0,
			loneClosingTag: this.loneClosingTags.get(settings.model),
		};
		const stream = onText && new AnswerStream(onText, expected);
		const given = await adapter.reply(settings, {
			...request,
			onText: stream && ((piece) => stream.add(piece)),
		});
		const { text, loneClosingTag } = withoutReasoning(given, request.messages);
		if (loneClosingTag) this.loneClosingTags.set(settings.model, loneClosingTag);
		const reply = withWrittenCalls({ ...given, text }, request);
		stream?.end(reply.text);
		return reply;
	}
}
