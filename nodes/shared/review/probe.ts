import { z } from 'zod';
import { digest } from '../../../core/json';
import type { AnyContext } from '../internals/nodeContext';

/** What a portal says of itself to a wait node that is about to link to it. */
export const probeReply = z.object({
	instance: z.string(),
	/** What its tickets are signed for. */
	path: z.string(),
	hasSignIn: z.boolean(),
	hasSlackButtons: z.boolean(),
	lacksSlackSecret: z.boolean().optional(),
});

export type ProbeReply = z.output<typeof probeReply>;

/** The same for all of one n8n's processes. Anybody may see it. */
export function instanceMark(context: AnyContext): string {
	return digest(['approval portal', context.getInstanceId()]);
}
