import { memo } from '../memo';

/** Characters that show nothing, pass for a plain space, or change the direction of what follows. */
const UNSEEN =
	/[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800]|[^\P{Zs} ]/gu;

const codePoint = (character: string): string =>
	(character.codePointAt(0) as number).toString(16).toUpperCase().padStart(4, '0');

/** Spells each distinct character once, since a text may hold little else. */
function replaceUnseen(text: string, spell: (character: string) => string): string {
	const spellings = new Map<string, string>();
	return text.replace(UNSEEN, (character) => memo(spellings, character, () => spell(character)));
}

/** Spells out unseen characters, and keeps line breaks and tabs. */
export function visible(text: unknown, mark = (name: string): string => `⟨${name}⟩`): string {
	return replaceUnseen(String(text ?? ''), (character) =>
		'\n\t'.includes(character) ? character : mark(`U+${codePoint(character)}`),
	);
}

/** For names and headings, where a line break could pass for a line of ours. */
export function visibleLine(text: unknown): string {
	return visible(
		String(text ?? '')
			.replace(/\r?\n/g, ' ↵ ')
			.replaceAll('\t', ' '),
	);
}

/** JSON in which unseen characters are escapes, so that it can be both read and parsed. */
export function visibleJson(value: unknown): string {
	const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
	return replaceUnseen(JSON.stringify(value ?? null, null, 2), (character) =>
		character === '\n' ? character : character.split('').map(escape).join(''),
	);
}
