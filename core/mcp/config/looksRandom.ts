/** The letters that often follow each letter in technical English: 95% of the pairs in its words. */
const FOLLOWERS: Record<string, string> = {
	a: 'bcdgiklmnprstuvwy',
	b: 'aeilorsu',
	c: 'acehiklorstu',
	d: 'adegilorsu',
	e: 'abcdefgilmnopqrstvwxy',
	f: 'aefiloruy',
	g: 'aeghilnorsu',
	h: 'aeiort',
	i: 'abcdefglmnoprstvxz',
	j: 'eos',
	k: 'eins',
	l: 'adeilopstuy',
	m: 'abeimopsu',
	n: 'acdefgiknostuvy',
	o: 'abcdfgiklmnoprstuvw',
	p: 'aehiloprstu',
	q: 'u',
	r: 'acdefgiklmnorstuvy',
	s: 'acehiklopstuy',
	t: 'acehiloprstuy',
	u: 'abcdegilmnprst',
	v: 'aeio',
	w: 'aehilnor',
	x: 'ceipt',
	y: 'inps',
	z: 'e',
};

const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i;
const LONG_HEX = /[\da-f]{20,}/gi;
const TOKEN_CHARACTERS = /^[\w.~:+/=-]+$/;
const PATH_HOST_OR_DIGEST = /^[.~]{0,2}\/[a-z]+\/|:\/\/|\.[a-z]{2,6}(:\d+)?$|^sha\d+:/;

/** Common in names, though they do not read as words. */
const ABBREVIATION =
	/[Ss]ql|[Mm]cp|[Cc]rm|[Aa]ws|[Gg]cp|[Ss]dk|[Hh]ttp|[Xx]ml|[Pp]df|[Cc]sv|[Ll]lm|Api|Db|Eu|Hr|S3|Q[1-4]|V\d/g;
const WORD = /[A-Za-z][a-z]{3,}/g;

/** Shorter parts are abbreviations, such as k8s, and shorter wholes are the suffixes of names. */
const SHORTEST_PART = 5;
const SHORTEST_WHOLE = 16;
/** About 0.7 of the neighbours in random text are odd, and about 0.1 of those in a name. */
const ODD_SHARE = 0.36;

const isDigit = (character: string): boolean => character <= '9';
const isLower = (character: string): boolean => character >= 'a';

/** How unlike a word or a number two neighbouring letters or digits are, from 0 to 1. */
function oddness(first: string, second: string): number {
	if (isDigit(first) || isDigit(second)) return isDigit(first) === isDigit(second) ? 0 : 1;
	// A capital may start the next word of a name.
	if (isLower(first) && !isLower(second)) return 0.5;
	return FOLLOWERS[first.toLowerCase()].includes(second.toLowerCase()) ? 0 : 1;
}

function oddShare(text: string): number {
	let odd = 0;
	for (let at = 1; at < text.length; at++) odd += oddness(text[at - 1], text[at]);
	return odd / Math.max(1, text.length - 1);
}

/** How many characters of a run of letters and digits cannot be read as a name. */
function unreadableLength(part: string): number {
	const rest = part.replace(ABBREVIATION, '');
	const hasMixedCase = /.[A-Z]/.test(rest) && /[a-z]/.test(rest);
	if ((rest.length < SHORTEST_PART && !hasMixedCase) || oddShare(rest) < ODD_SHARE) return 0;
	return rest.replace(WORD, (word) => (oddShare(word) === 0 ? '' : word)).length;
}

/** Tells a generated token from a name, which is made of words, abbreviations and numbers. */
export function looksRandom(value: string): boolean {
	if (!TOKEN_CHARACTERS.test(value) || PATH_HOST_OR_DIGEST.test(value)) return false;
	if (UUID.test(value) || value.match(LONG_HEX)?.some((run) => /\D/.test(run))) return true;
	const parts = value.split(/[^a-z\d]/i);
	return parts.reduce((sum, part) => sum + unreadableLength(part), 0) >= SHORTEST_WHOLE;
}
