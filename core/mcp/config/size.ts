import { Fault } from '../../fault';

/** A bridge takes no larger request, and web servers take far smaller headers. */
const SERVER_KIB = 100;

/** Bounds the work of everything that reads one server's URL, headers, command and variables. */
export function assertServerFits(characters: number): void {
	if (characters <= SERVER_KIB * 1024) return;
	throw new Fault(
		'limit',
		`The server's settings are over the limit of ${SERVER_KIB} KiB`,
		'Look for something that was pasted by mistake into its URL, headers, command or variables.',
	);
}
