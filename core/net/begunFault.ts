import { Fault, toFault } from '../fault';

/** For an error in a later request of some work, whose earlier requests may have had their effect. */
export function begunFault(error: unknown): Fault {
	const { code, message, remedy, details } = toFault(error);
	return new Fault(code, message, remedy, { ...details, hadNoEffect: false });
}
