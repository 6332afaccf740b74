import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { PROVIDERS } from '../../nodes/AiInsightAgent/providers';

export interface DemoModel {
	provider: string;
	model: string;
	type: string;
	data: object;
}

const DEFAULT_MODELS: Record<string, string> = {
	openai: 'gpt-5.5',
	anthropic: 'claude-sonnet-5-6',
	gemini: 'gemini-3.8-flash',
};

async function askHidden(prompt: string): Promise<string> {
	process.stdout.write(prompt);
	const noEcho = new Writable({ write: (_chunk, _encoding, done) => done() });
	const lines = createInterface({
		input: process.stdin,
		output: noEcho,
		terminal: process.stdin.isTTY,
	});
	const { value = '' } = await lines[Symbol.asyncIterator]().next();
	lines.close();
	process.stdout.write('\n');
	return value.trim();
}

export async function askForRealModel(typed: string, model?: string): Promise<DemoModel> {
	const provider = typed.toLowerCase();
	if (!PROVIDERS[provider])
		throw new Error(`There is no provider "${typed}". Use ${Object.keys(PROVIDERS).join(', ')}.`);
	const apiKey = await askHidden(
		`${PROVIDERS[provider].name} API key (not shown, and deleted when the demo stops): `,
	);
	if (!apiKey) throw new Error('No key was given. Leave out --provider to use the scripted model.');
	return {
		provider,
		model: model ?? DEFAULT_MODELS[provider],
		type: PROVIDERS[provider].credential,
		data: { apiKey },
	};
}
