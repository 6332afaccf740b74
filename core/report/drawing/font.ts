import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'opentype.js';

/** The build puts it beside the bundle. n8n's image has no fonts of its own. */
export const FONT_FILE = new Uint8Array(readFileSync(join(__dirname, 'DejaVuSans.ttf')));

const font = parse(FONT_FILE.buffer, { lowMemory: true });

/** On one line, and without the characters that have no shape or that XML forbids. */
export function drawable(text: string): string {
	return text
		.normalize()
		.replace(/\s+/g, ' ')
		.replace(/[\p{Cc}\p{Cs}\p{Default_Ignorable_Code_Point}]/gu, '')
		.trim();
}

export function missingCharacters(text: string): string[] {
	return [...new Set(drawable(text))].filter((character) => !font.charToGlyphIndex(character));
}

export function widthOf(text: string, size: number): number {
	let units = 0;
	for (const character of text) units += font.charToGlyph(character).advanceWidth ?? 0;
	return (units * size) / font.unitsPerEm;
}

/** Cut in the middle, since labels that begin alike often differ at the end. */
function cutToWidth(text: string, size: number, width: number): string {
	const characters = [...text];
	let shown = text;
	for (let kept = characters.length - 1; kept > 1 && widthOf(shown, size) > width; kept--) {
		const tail = Math.ceil(kept / 3);
		shown = [...characters.slice(0, kept - tail), '…', ...characters.slice(-tail)].join('');
	}
	return shown;
}

export function wrap(text: string, size: number, width: number, mostLines: number): string[] {
	const lines: string[] = [];
	for (const word of drawable(text).split(' ')) {
		const joined = `${lines.at(-1)} ${word}`;
		const fits = lines.length > 0 && widthOf(joined, size) <= width;
		if (fits || lines.length === mostLines) lines[lines.length - 1] = joined;
		else lines.push(word);
	}
	return lines.map((line) => cutToWidth(line, size, width));
}
