import { visible } from './visible';

/** Markup of our own. Anything else that goes into a template is escaped. */
export class Html {
	constructor(readonly markup: string) {}
}

type Part = Html | string | number | false | undefined | Part[];

const ENTITIES: Record<string, string> = {
	'&': '&amp;',
	'<': '&lt;',
	'>': '&gt;',
	'"': '&quot;',
	"'": '&#39;',
};

function escape(text: string): string {
	return text.replace(/[&<>"']/g, (character) => ENTITIES[character]);
}

function render(part: Part): string {
	if (part instanceof Html) return part.markup;
	if (Array.isArray(part)) return part.map(render).join('');
	return part === false || part === undefined ? '' : escape(String(part));
}

/** Not named `html`, which formatters take as leave to change the white space inside. */
export function markup(strings: TemplateStringsArray, ...parts: Part[]): Html {
	return new Html(
		strings.reduce((result, string, index) => result + render(parts[index - 1]) + string),
	);
}

/** Outside text, with its unseen characters marked in a way that the text itself cannot imitate. */
export function markedText(text: unknown): Html {
	return new Html(visible(escape(String(text ?? '')), (name) => `<mark>${name}</mark>`));
}
