import { shorten } from '../../text';
import { visibleLine } from '../visible';

/** Outside text as one line of a message. It is cut first, since it may be of any size. */
export function shortLine(text: unknown, length: number): string {
	return shorten(visibleLine(String(text ?? '').slice(0, length + 1)), length);
}
