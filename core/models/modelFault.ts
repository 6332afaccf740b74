import { Fault, type FaultCode, findFault, messageOf } from '../fault';
import { systemCodeOf } from '../net/networkFault';
import { statusFault } from '../net/statusFault';
import { excerpt } from '../text';
import { errorInThrown, type ProviderError } from './providerError';

interface Kind {
	code: FaultCode;
	remedy: string;
	/** `words` are the error's codes and its message. */
	matches(words: string, error: ProviderError): boolean;
}

export const CONTEXT_FULL_REMEDY =
	'Lower the Max Result Characters option, offer fewer tools, or choose a model with a larger context window.';

const OUT_OF_CREDIT =
	/insufficient_quota|credit.balance|(spend(ing)?|usage).(limit|cap)|billing_(error|hard_limit|not_active|required|unavailable)|insufficient (balance|credit|funds)|credits are depleted/i;
const TOO_LONG =
	/context.(length|window|size|limit)|(prompt|input|request) (is )?too (long|large)|input token count|too many (input |total )?tokens|maximum prompt length|reduce the length/i;
const ABOUT_A_TOOL = /\btools(\.|\[)\d|schema for function|function_declarations/i;
const ABOUT_A_FILE =
	/\b(images?|pdf|multimodal|vision|documents?)\b|image_(url|parse|too|dim|file)|invalid_(image|file)|input_(image|file)|file_data|media_(type|processing)|mime.?type|document_text/i;

const isAboutRequest = ({ status }: ProviderError): boolean => [400, 415, 422].includes(status);

/** Gemini's daily quota also names a wait of seconds, which is of no use. */
function isDailyQuota(words: string, { codes, waitMs }: ProviderError): boolean {
	return codes.some((code) => /PerDay/.test(code)) || (/per.?day/i.test(words) && !waitMs);
}

function refusedOption(option: string, names: RegExp): Kind {
	return {
		code: 'model',
		remedy: `This model does not take that setting. Change or remove the ${option} option.`,
		matches: (words, error) => isAboutRequest(error) && names.test(words),
	};
}

/** The first that matches counts. Any other error is sorted by its status. */
const KINDS: Kind[] = [
	// The first two quote a tool's names, which may hold any of the words that the others look for.
	{
		code: 'garbled',
		remedy: 'Try again, or try another model.',
		matches: (words) => /tool_use_failed|output_parse_failed|error parsing tool call/i.test(words),
	},
	{
		code: 'rejected',
		remedy: 'Correct the tool that its reply names, or leave it out of the toolset.',
		matches: (words, error) => isAboutRequest(error) && ABOUT_A_TOOL.test(words),
	},
	{
		code: 'quota',
		remedy: "The account's credit or spend limit is used up. Add credit, or raise the limit.",
		matches: (words, { status }) => status === 402 || OUT_OF_CREDIT.test(words),
	},
	{
		code: 'quota',
		remedy: "The account's quota is used up. Wait until it is renewed, or raise it.",
		matches: (words, error) =>
			error.status === 429 && (error.shouldRetry === false || isDailyQuota(words, error)),
	},
	{
		// Gemini refuses a wrong key with a 400.
		code: 'unauthorized',
		remedy: 'Check the API key in the credential.',
		matches: (words) => words.includes('API_KEY_INVALID'),
	},
	{
		code: 'contextFull',
		remedy: CONTEXT_FULL_REMEDY,
		// A 429 means it only when one request is larger than a whole minute's allowance.
		matches: (words, { status }) =>
			status === 413 || (status === 429 ? /request too large/i : TOO_LONG).test(words),
	},
	refusedOption('Temperature', /\btemperature\b/i),
	refusedOption(
		'Reasoning Effort',
		/\beffort\b|reasoning_effort|budget_tokens|thinking.?(budget|level|config)|adaptive|support thinking/i,
	),
	refusedOption('Max Output Tokens', /max\w{0,12}tokens.{0,60}(too large|>|at most|less than)/i),
	{
		code: 'formatRefused',
		remedy: 'Simplify the Output Schema, or try another model.',
		matches: (words, error) =>
			isAboutRequest(error) &&
			/response.?(format|mime.?type|(json.?)?schema)|(text|output_config)\.format|json_schema/i.test(
				words,
			),
	},
	{
		code: 'fileRefused',
		remedy: 'Correct what its reply names, or choose a model that reads images and PDFs.',
		matches: (words, error) =>
			/image input/i.test(words) || (isAboutRequest(error) && ABOUT_A_FILE.test(words)),
	},
	{
		code: 'notFound',
		remedy: "Check the model's name, and the base URL in the credential.",
		matches: (_words, { status }) => status === 404,
	},
	{
		code: 'unavailable',
		remedy: 'Try again later.',
		matches: (_words, { status, shouldRetry }) => shouldRetry === true && status !== 429,
	},
];

export function sortedFault(label: string, error: ProviderError): Fault {
	const plain = statusFault(label, error.status, error.message, error.waitMs);
	const words = [...error.codes, error.message].join(' ').slice(0, 2_000);
	const { code, remedy } = KINDS.find((kind) => kind.matches(words, error)) ?? plain;
	const message = error.isInsideReply
		? `${label} reported an error: ${excerpt(error.message)}`
		: plain.message;
	return new Fault(code, message, remedy, {
		...plain.details,
		isFinal: error.shouldRetry === false,
	});
}

/** What an adapter throws for an error inside a reply. It has the shape of the SDKs' own. */
export function embeddedFault(error: unknown): Error {
	return Object.assign(new Error('The reply holds an error'), { error });
}

/** For whatever an adapter throws. */
export function replyFault(label: string, thrown: unknown, now: number): Fault {
	const known = findFault(thrown);
	if (known) return known;
	const error = errorInThrown(thrown, now);
	if (error) return sortedFault(label, error);
	const systemCode = systemCodeOf(thrown);
	const message = /^(E[A-Z_]+|UND_ERR_\w+)$/.test(systemCode)
		? `${label} could not be reached (${systemCode})`
		: `${label} sent a reply that cannot be read (${excerpt(messageOf(thrown))})`;
	return new Fault(
		'unavailable',
		message,
		'Check the base URL in the credential, or try again later.',
	);
}
