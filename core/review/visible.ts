import { memo } from '../memo';

/** Characters that show nothing, pass for a plain space, or change the direction of what follows. */
const SUSPECT =
	/[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800]|[^\P{Zs} ]/u;

/** Where one such character is ordinary writing. Each pattern looks back from just after it. */
const ORDINARY = [
	// An emoji's colour form, a keycap, and two emoji that are joined into one.
	/\p{Extended_Pictographic}[\ufe0e\ufe0f]/u,
	/[\d#*]\ufe0f(?=\u20e3)/u,
	/\p{Extended_Pictographic}(?:\ufe0f|\p{Emoji_Modifier})?\u200d(?=\p{Extended_Pictographic})/u,
	// Persian's half space, and the joiners of Indic scripts.
	/(?=\p{L})\p{sc=Arabic}\p{M}?\u200c(?=\p{sc=Arabic})/u,
	/(?:\u094d|\u09cd|\u0bcd|\u0c4d|\u0ccd|\u0d4d|\u0dca)(?:\u200c|\u200d)/u,
];

/** England, Scotland and Wales. Any other run of tag characters could spell a hidden message. */
const FLAG =
	/\u{1f3f4}\u{e0067}\u{e0062}(?:\u{e0065}\u{e006e}\u{e0067}|\u{e0073}\u{e0063}\u{e0074}|\u{e0077}\u{e006c}\u{e0073})\u{e007f}/u;

const UNSEEN_OR_FLAG = new RegExp(
	`${FLAG.source}|(?:${SUSPECT.source})(?<!${ORDINARY.map(({ source }) => source).join('|')})`,
	'gu',
);

const codePoint = (character: string): string =>
	(character.codePointAt(0) as number).toString(16).toUpperCase().padStart(4, '0');

/** Spells each distinct character once, since a text may hold little else. */
function replaceUnseen(text: string, spell: (character: string) => string): string {
	const spellings = new Map<string, string>();
	return text.replace(UNSEEN_OR_FLAG, (found) =>
		memo(spellings, found, () => (FLAG.test(found) ? found : spell(found))),
	);
}

/** Spells out unseen characters, and keeps line breaks and tabs. */
export function visible(text: unknown, mark = (name: string): string => `⟨${name}⟩`): string {
	return replaceUnseen(String(text ?? '').replaceAll('\r\n', '\n'), (character) =>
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
