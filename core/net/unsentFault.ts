import { Fault, toFault } from '../fault';

/** For an error that came before the request itself was sent. */
export function unsentFault(error: unknown): Fault {
	const { code, message, remedy, details } = toFault(error);
	return new Fault(code, message, remedy, { ...details, hadNoEffect: true });
}
