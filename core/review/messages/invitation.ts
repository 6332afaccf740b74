import { memo } from '../../memo';
import { plural, shorten } from '../../text';
import { type Approval, RISK_LABELS, riskOf } from '../../waiting/approval';
import { visibleJson, visibleLine } from '../visible';

/** A round as a message tells of it. */
export interface Invitation {
	calls: Approval[];
	timeoutSeconds: number;
	/** The clock starts once the message is sent, so the real deadline is never before this one. */
	expiresAt: number;
	timeZone: string;
}

export interface CallPreview {
	question: string;
	server: string;
	tool: string;
	risk: string;
	isDestructive: boolean;
	description: string;
	args: string;
	isWhole: boolean;
}

/** A call cut to the size of a message. The page always has the whole of it. */
export function previewOf(call: Approval, argsLength: number): CallPreview {
	const line = (text: unknown, length: number): string =>
		shorten(visibleLine(String(text ?? '').slice(0, length + 1)), length);
	const args = visibleJson(call.args);
	const isWhole = args.length <= argsLength;
	return {
		question: line(call.question, 500),
		server: line(call.server, 100),
		tool: line(call.tool, 150),
		risk: RISK_LABELS[riskOf(call)],
		isDestructive: riskOf(call) === 'destructive',
		description: line(call.description, 300),
		args: isWhole
			? args
			: `${shorten(args, argsLength)}\n(Cut short. The review page shows all of it.)`,
		isWhole,
	};
}

export function durationInWords(seconds: number): string {
	if (seconds < 120 || seconds % 60 !== 0) return plural(seconds, 'second');
	return seconds % 3600 === 0 ? plural(seconds / 3600, 'hour') : plural(seconds / 60, 'minute');
}

const formats = new Map<string, Intl.DateTimeFormat>();

export function clockTime(time: number, timeZone: string): string {
	const format = memo(
		formats,
		timeZone,
		() =>
			new Intl.DateTimeFormat('en-GB', {
				timeZone,
				day: 'numeric',
				month: 'short',
				hour: '2-digit',
				minute: '2-digit',
				second: '2-digit',
				timeZoneName: 'short',
			}),
	);
	return format.format(time);
}

export function deadlineInWords({ timeoutSeconds, expiresAt, timeZone }: Invitation): string {
	return `Expires in ${durationInWords(timeoutSeconds)}, on ${clockTime(expiresAt, timeZone)}. Without a decision, nothing runs.`;
}

export function moreInWords(total: number, shown: number): string {
	return total > shown ? `The review page has ${plural(total - shown, 'more call')}.` : '';
}
