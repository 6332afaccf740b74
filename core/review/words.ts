import { memo } from '../memo';
import { listSome, plural } from '../text';
import type { ShownCall } from '../waiting/requests';

export const RATIONALE_LABEL = "The model's own words, not verified";

export function decisionsInWords({
	accepted,
	rejected,
}: {
	accepted: number;
	rejected: number;
}): string {
	if (accepted + rejected === 1) return accepted ? 'Accepted' : 'Rejected';
	return [
		accepted && `${plural(accepted, 'call')} accepted`,
		rejected && `${plural(rejected, 'call')} rejected`,
	]
		.filter(Boolean)
		.join(', ');
}

/** What other approvers have done with a call. Blank for an unedited one that one vote decides. */
export function votesInWords({ approvalsRequired, acceptedBy, editedBy }: ShownCall): string {
	const soFar =
		acceptedBy.length > 0
			? `Accepted so far by ${listSome(acceptedBy)}`
			: 'Nobody has accepted yet';
	return [
		editedBy && `The arguments were edited by ${editedBy}.`,
		approvalsRequired > 1 && `Needs ${plural(approvalsRequired, 'approval')}. ${soFar}.`,
	]
		.filter(Boolean)
		.join(' ');
}

export function durationInWords(seconds: number): string {
	if (seconds < 120 || (seconds < 600 && seconds % 60 !== 0)) return plural(seconds, 'second');
	const minutes = Math.floor(seconds / 60);
	return minutes % 60 === 0 || minutes > 600
		? plural(Math.floor(minutes / 60), 'hour')
		: plural(minutes, 'minute');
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
