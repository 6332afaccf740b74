import { Fault } from '../../fault';

/** What n8n's editor holds in place of a saved secret, and of a saved blank. */
const MASK = '__n8n_BLANK_VALUE_e5362baf-c777-4d57-a609-6eaf1f9e87f6';
const EMPTY_MASK = '__n8n_EMPTY_VALUE_7b1af746-3729-4c60-9b9b-e08eb29e58da';

const RECOGNISABLE_LENGTH = 6;

/** Each text that gives this one when it is entered at some place in the mask. */
function insertions(text: string): string[] {
	if (text.length < MASK.length) return [];
	const places = Array.from(MASK, (_, place) => place);
	const fitting = places.filter(
		(place) => text.startsWith(MASK.slice(0, place)) && text.endsWith(MASK.slice(place)),
	);
	return [...new Set(fitting.map((place) => text.slice(place, place - MASK.length)))];
}

function holdsPartOfMask(text: string): boolean {
	return (
		text.startsWith(MASK.slice(0, RECOGNISABLE_LENGTH)) ||
		text.endsWith(MASK.slice(-2 * RECOGNISABLE_LENGTH))
	);
}

/**
 * The dots in a saved secret's field are n8n's mask, and n8n stores it along with whatever is typed
 * or pasted there. The saved secret is gone by then, so the entered text is the new value.
 */
export function withoutMask(stored: string, label: string): string {
	const text = stored.replace(EMPTY_MASK, '');
	const readings = text.includes(MASK) ? [text.replace(MASK, '')] : insertions(text);
	if (readings.length === 0 && !holdsPartOfMask(text)) return text;
	if (readings.length === 1 && readings[0].trim()) return readings[0];
	throw new Fault(
		'setup',
		`The credential's ${label} was typed over in part, and its saved value is lost`,
		'Select everything in that field, and paste the whole value again.',
	);
}
