import { systemClock } from '../../clock';
import type { RetryPolicy } from '../../net/retry';

/** A message that arrives twice holds the same link, so any passing fault is worth another try. */
export const MESSAGE_RETRIES: RetryPolicy = { retries: 3, backoffMs: 1_000, clock: systemClock };
