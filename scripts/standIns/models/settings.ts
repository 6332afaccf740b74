import { type Body, demand, eachSubschema } from './dialect';

const UNSUPPORTED = ['minimum', 'maximum', 'minLength', 'maxLength', 'oneOf', 'not'];

function checkClosed(schema: Body, requiresAll: boolean): void {
	eachSubschema(schema, (each) => {
		const keyword = UNSUPPORTED.find((name) => name in each);
		demand(!keyword, `output format: the property '${keyword}' is not supported`);
		if (each.type !== 'object') return;
		demand(each.additionalProperties === false, "'additionalProperties' must be set to false");
		const missing = Object.keys(each.properties).find((name) => !each.required?.includes(name));
		demand(!requiresAll || !missing, `'required' must include every key. Missing '${missing}'.`);
	});
}

function checkAnthropic({ model, thinking, max_tokens: limit, output_config: config }: Body): void {
	const isOld = /-4-5/.test(model);
	demand(
		!isOld || thinking?.type !== 'adaptive',
		'adaptive thinking is not supported on this model',
	);
	if (thinking?.type === 'enabled') {
		demand(
			!/-5-\d/.test(model) || isOld,
			'"thinking.type.enabled" is not supported for this model',
		);
		const budget = thinking.budget_tokens;
		demand(
			budget >= 1_024 && budget < limit,
			'`max_tokens` must be greater than `thinking.budget_tokens`',
		);
	}
	if (config?.format) checkClosed(config.format.schema, false);
}

function checkGemini({ generationConfig: config = {}, tools }: Body, url: string): void {
	if (!url.includes('gemini-2.')) return;
	demand(!config.thinkingConfig?.thinkingLevel, 'Thinking level is not supported for this model.');
	demand(
		!tools || !config.responseMimeType,
		"Function calling with a response mime type: 'application/json' is unsupported",
	);
}

/** Refuses the settings for thinking and structured output that the real APIs refuse. */
export function checkSettings(body: Body, url: string): void {
	const openaiFormat = body.text?.format ?? body.response_format?.json_schema;
	if (openaiFormat?.strict) checkClosed(openaiFormat.schema, true);
	checkAnthropic(body);
	checkGemini(body, url);
}
