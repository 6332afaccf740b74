import { tryParseJson } from '../../json';
import { type Html, markup } from '../../review/html';
import type { Answer } from '../answer';
import { shorten } from '../../text';
import { mailMarkdown, preformatted } from './mailMarkdown';
import { STYLES } from './mailStyles';

/** An attachment of the mail that the HTML goes into. */
export interface InlineImage {
	contentId: string;
	description: string;
}

type Shown = Pick<Answer, 'output' | 'finishReason' | 'errorMessage' | 'summary'>;

const MOST_CHARACTERS = 50_000;

function notice(text: string): Html {
	return markup`<p style="${STYLES.notice}"><strong>${text}</strong></p>`;
}

function body(text: string): Html {
	const shown = shorten(text, MOST_CHARACTERS);
	// Markdown would take the stars and backslashes out of a raw result or a structured answer.
	const isJson = /^\s*[[{]/.test(shown) && tryParseJson(text) !== undefined;
	return markup`${isJson ? preformatted(shown) : mailMarkdown(shown)}${
		shown !== text && notice('The rest is too long to show here.')
	}`;
}

function content({ output, finishReason, errorMessage, summary }: Shown): Html[] {
	if (finishReason === 'answered') return [body(output)];
	if (finishReason === 'maxSteps')
		return [notice('The agent ran out of steps, so this answer may be incomplete.'), body(output)];
	// Whoever reads of a failure must also learn what had been done by then.
	const calls = summary && `\n\nIts calls until then:\n\n${summary}`;
	return [notice('This question could not be answered.'), body(`${errorMessage}${calls}`)];
}

/** One element, to be put into a mail or a page. */
export function answerHtml(answer: Shown, images: InlineImage[]): string {
	const pictures = images.map(
		({ contentId, description }) =>
			markup`<img src="cid:${contentId}" alt="${description}" style="${STYLES.img}">`,
	);
	return markup`<div style="${STYLES.answer}">${content(answer)}${pictures}</div>`.markup;
}
