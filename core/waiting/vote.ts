import { z } from 'zod';
import { jsonObject } from '../storedShape';

export const person = z.object({
	/** The same for every spelling of one approver. */
	id: z.string(),
	/** As messages and the audit give it. */
	name: z.string(),
	/** A Slack channel whose buttons tell its members apart, so that it may give any number of votes. */
	isGroup: z.literal(true).optional(),
});

export const vote = z.object({
	by: person,
	decision: z.enum(['accept', 'reject']),
	at: z.string(),
	reason: z.string().optional(),
	editedArgs: jsonObject.optional(),
	/** The values that a server asked for. */
	input: jsonObject.optional(),
	/** The approver proved who they are, by signing in or through Slack. */
	isVerified: z.literal(true).optional(),
	/** Cast on an earlier call, for the rest of the run. */
	isStanding: z.literal(true).optional(),
	/** Cast after an escalation: a digest of the approvers in whose place. */
	inPlaceOf: z.string().optional(),
});

export type Person = z.output<typeof person>;
export type Vote = z.output<typeof vote>;

export type Count =
	| { result: 'rejected'; vote: Vote }
	| { result: 'edited'; vote: Vote; args: NonNullable<Vote['editedArgs']> }
	| { result: 'accepted'; votes: Vote[] }
	| { result: 'open'; votes: Vote[] };

/** One rejection ends a call, an edit voids the votes before it, and each person counts once. */
export function countVotes(votes: readonly Vote[], required: number): Count {
	const rejection = votes.find(({ decision }) => decision === 'reject');
	if (rejection) return { result: 'rejected', vote: rejection };
	const edit = votes.findLast(({ editedArgs }) => editedArgs);
	if (edit?.editedArgs) return { result: 'edited', vote: edit, args: edit.editedArgs };
	const distinct = [...new Map(votes.map((each) => [each.by.id, each])).values()];
	return { result: distinct.length >= required ? 'accepted' : 'open', votes: distinct };
}
