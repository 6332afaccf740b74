import { digest } from '../json';
import { isReadOnly } from '../mcp/catalog';
import { memo } from '../memo';
import type { Run } from '../run/state';
import type { Asked } from '../run/work';
import type { Write } from '../waiting/journal';
import type { Call } from './call';

export const SENT_EARLIER = {
	same: 'an earlier attempt at this execution may have sent it, so it was not sent again. Check on the server.',
	similar:
		'an earlier attempt at this execution sent a write for this question that may be this one in other words, so it was not sent. Check on the server.',
};

const repetitions = new WeakMap<Run, number[]>();

/** For each question, how many before it have the same text. */
function repetitionsIn({ questions }: Run): number[] {
	const seen = new Map<string, number>();
	return questions.map(({ text }) => {
		const before = seen.get(text) ?? 0;
		seen.set(text, before + 1);
		return before;
	});
}

/** Names a question so that a retry finds it again, also with a new run id and in another place. */
export function writeGroupOf({ run, index, question }: Asked): string {
	return digest([question.text, memo(repetitions, run, () => repetitionsIn(run))[index]]);
}

/** Every call of a tool may, unless its server marks the tool read-only. */
export function mayWrite({ toolbox }: Asked, call: Call): boolean {
	return call.kind === 'tool' && !isReadOnly(toolbox.toolOf(call).tool);
}

/** What the journal knows a call by, if it may write. */
export function writeOf(asked: Asked, call: Call): Write | undefined {
	if (!mayWrite(asked, call)) return undefined;
	const { toolset } = asked.toolbox.toolOf(call);
	const { address } = asked.toolbox.catalogOf(toolset);
	// The model's own arguments, since an edit may be part of the history that was lost.
	const content = digest([address, call.tool, call.requestedArgs ?? call.args]);
	return { content, group: writeGroupOf(asked) };
}
