import { HtmlAttributes } from './htmlAttributes';
import { HtmlElements } from './htmlElements';
import { MarkdownImages } from './markdownImages';
import { Rewriter } from './rewriter';

/**
 * `withoutImages` for streamed text. What it has returned so far is always safe to render, and the
 * whole is the same however the text is cut. Use one filter for each message that a reader sees.
 */
export class ImageFilter {
	// In this order, because each can write what a later one looks for: `!<img …>` becomes `![…](…)`.
	private readonly rewriters = [new HtmlElements(), new MarkdownImages(), new HtmlAttributes()].map(
		(rule) => new Rewriter(rule),
	);

	push(chunk: string): string {
		return this.rewriters.reduce((text, rewriter) => rewriter.push(text), chunk);
	}

	/** Returns what was held back. */
	end(): string {
		return this.rewriters.reduce((text, rewriter) => rewriter.push(text) + rewriter.end(), '');
	}
}

/** Markdown that makes no browser fetch anything: images become links, and HTML that fetches becomes text. */
export function withoutImages(text: string): string {
	const filter = new ImageFilter();
	return filter.push(text) + filter.end();
}
