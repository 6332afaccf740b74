import type { Slot } from './slots';

/** A question has words of its own, so that nothing that accepts calls can answer it. */
export type Mark = 'accept' | 'reject' | 'answer' | 'decline';

/** A form that has decided nothing yet, shown again so that nothing in it is lost. */
export interface Draft {
	form: Map<string, string>;
	/** Why it was refused. */
	message?: string;
	/** By the name of the control at which each stands. */
	errors?: Record<string, string>;
	/** The position of the call whose editor was asked for. */
	opened?: number;
}

/** Without the page's script, the buttons that mark calls or open an editor come here. */
export function isDraftStep(form: Map<string, string>): boolean {
	return form.has('mark') || form.has('open');
}

/** `mark` is a choice and its reach: `all`, the `rest` that have no mark, or a group's number. Questions are marked one by one. */
export function draftAfter(slots: Slot[], sent: Map<string, string>): Draft {
	const form = new Map(sent);
	const [choice, reach] = (form.get('mark') ?? '').split(' ', 2);
	for (const { call, position, group } of slots) {
		if (call.kind === 'input') continue;
		const name = `choice${position}`;
		const isReached = reach === 'rest' ? !form.has(name) : ['all', String(group)].includes(reach);
		if (isReached) form.set(name, choice);
	}
	return { form, opened: form.has('open') ? Number(form.get('open')) : undefined };
}
