import type { Clock } from '../../clock';
import type { Endpoint } from '../endpoint';
import type { Session } from '../session';
import type { SessionSlot } from '../sessionSlot';

/** When a request that met a passing fault is sent again. */
export type Repeat = 'always' | 'ifNoEffect' | 'never';

/** What the steps of a call need of the server's client. */
export interface Caller {
	endpoint: Endpoint;
	slot: SessionSlot;
	clock: Clock;
	signal?: AbortSignal;
	withSession<Result>(use: (session: Session) => Promise<Result>, repeat: Repeat): Promise<Result>;
	redacted<Value>(value: Value): Value;
}
