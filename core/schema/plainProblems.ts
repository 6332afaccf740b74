import type { OutputUnit } from '@cfworker/json-schema';
import { plural, shorten } from '../text';
import type { Validator } from './validator';

export interface Problem {
	/** The keys that lead to the value. Empty for the whole. */
	path: string[];
	/** It follows the value's name, as in "must be a number". */
	message: string;
}

interface Finding extends Problem {
	keyword: string;
	/** It comes from one of several forms that the value may take. */
	isAlternative: boolean;
}

const MOST_ERRORS_READ = 200;
const LONGEST_TEXT = 300;
const NO_FIT = 'does not fit what the tool takes';

const TYPES: Record<string, string> = {
	string: 'text',
	number: 'a number',
	integer: 'a whole number',
	boolean: 'true or false',
	array: 'a list',
	object: 'an object',
};

const FORMATS: Record<string, string> = {
	date: 'a date, such as 2030-12-31',
	'date-time': 'a date and time, such as 2030-12-31T09:00:00Z',
	email: 'an email address',
	uri: 'a full web address',
	url: 'a full web address',
};

const inWords = (types: string): string =>
	types
		.split('", "')
		.map((type) => TYPES[type] ?? type)
		.join(' or ');

/** The validator gives a limit only within its sentence. A sentence that is not here only sums up others. */
const WORDINGS: Array<[RegExp, (found: string) => string]> = [
	[/^Instance type .* Expected "(.*)"/, (types) => `must be ${inWords(types)}`],
	[
		/^Instance does not match any of \[(.*?)\]?\.?$/,
		(all) => `must be one of ${all.replaceAll('","', '", "')}`,
	],
	[
		/^Instance does not match (?!any |every |exactly |"then" |"else" )(.*)\.$/,
		(only) => `must be ${only}`,
	],
	[/^\S+ is less than or equal to (.*)\.$/, (limit) => `must be more than ${limit}`],
	[/^\S+ is less than (.*)\.$/, (limit) => `must be at least ${limit}`],
	[/^\S+ is greater than or equal to (.*)\.$/, (limit) => `must be less than ${limit}`],
	[/^\S+ is greater than (.*)\.$/, (limit) => `must be at most ${limit}`],
	[/^\S+ is not a multiple of (.*)\.$/, (step) => `must be a multiple of ${step}`],
	[
		/^String is too short .* (\d+)\)/,
		(limit) => `must have at least ${plural(Number(limit), 'character')}`,
	],
	[
		/^String is too long .* (\d+)\)/,
		(limit) => `must have at most ${plural(Number(limit), 'character')}`,
	],
	[
		/^Array has too few .* (\d+)\)/,
		(limit) => `must have at least ${plural(Number(limit), 'item')}`,
	],
	[
		/^Array has too many .* (\d+)\)/,
		(limit) => `must have at most ${plural(Number(limit), 'item')}`,
	],
	[/^String does not match the pattern (.*)\.$/, (pattern) => `must match the pattern ${pattern}`],
	[
		/^String does not match format "(.*)"/,
		(name) => `must be ${FORMATS[name] ?? `in the format ${name}`}`,
	],
	[/^Duplicate items/, () => 'must not have the same item twice'],
	[/^Instance matched "not"/, () => 'has a value that is not allowed'],
	[/^False boolean schema/, () => 'is not something that the tool takes'],
];

function pathOf({ instanceLocation }: OutputUnit): string[] {
	if (instanceLocation.length > 3_000) return [];
	const keys = instanceLocation.split('/').slice(1);
	return keys.map((key) => decodeURIComponent(key).replaceAll('~1', '/').replaceAll('~0', '~'));
}

function findingOf(error: OutputUnit, validator: Validator): Finding | [] {
	const text = shorten(validator.wordingOf(error), LONGEST_TEXT);
	const path = pathOf(error);
	const origin = {
		keyword: error.keyword,
		isAlternative: /\/(any|one)Of\//.test(error.keywordLocation),
	};
	const missing =
		/^Instance (?:does not have required property|has .* but does not have) "(.*)"/.exec(text);
	if (missing) return { ...origin, path: [...path, missing[1]], message: 'is required' };
	for (const [pattern, word] of WORDINGS) {
		const match = pattern.exec(text);
		if (match) return { ...origin, path, message: word(match[1]) };
	}
	return [];
}

/** The validator also calls an invalid property unknown, and lists the forms that a value never meant to take. */
function isNoise(finding: Finding, all: Finding[]): boolean {
	const within = all.filter(({ path }) => finding.path.every((key, depth) => path[depth] === key));
	if (finding.keyword === 'false') return within.some(({ keyword }) => keyword !== 'false');
	if (finding.keyword !== 'type' || !finding.isAlternative) return false;
	return within.some(
		({ keyword, path }) =>
			path.length > finding.path.length || !['type', 'false'].includes(keyword),
	);
}

/** One problem for each place, and at least one in all. */
export function plainProblems(errors: OutputUnit[], validator: Validator): Problem[] {
	const all = errors.slice(0, MOST_ERRORS_READ).flatMap((error) => findingOf(error, validator));
	const telling = all.filter((finding) => !isNoise(finding, all));
	if (telling.length === 0) {
		const path = pathOf(errors[errors.length - 1]);
		return [{ path, message: path.length > 0 ? NO_FIT : `it ${NO_FIT}` }];
	}
	return [...Map.groupBy(telling, ({ path }) => JSON.stringify(path)).values()].map((findings) => {
		const [{ path }] = findings;
		const messages = [...new Set(findings.map(({ message }) => message))].slice(0, 5);
		const joint = findings.every(({ isAlternative }) => isAlternative) ? ' or ' : ' and ';
		const message = messages.join(joint).replaceAll(' or must be ', ' or ');
		return { path, message: path.length > 0 ? message : `it ${message}` };
	});
}
