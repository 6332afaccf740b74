import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv/dist/2020';
import { indexTools } from '../../core/tools/toolSearch';
import { readCatalog } from '../../core/mcp/catalog';
import { followPlan } from '../../scripts/standIns/models/scriptedModel';
import heldOut from '../fixtures/heldOutToolQueries.json';
import tuning from '../fixtures/toolQueries.json';
import { loopWith, memorySource, modelAt } from '../support/core';
import { scriptedModel } from '../support/servers';

/** A folder with `catalogs/` and `provider-specs/`, which are other people's data. */
const REFERENCE = process.env.MCP_INSIGHT_REFERENCE;
const read = (path, reviver) => JSON.parse(readFileSync(join(REFERENCE, path), 'utf8'), reviver);
const toolsOf = (name) => read(`catalogs/${name}.json`).tools;

function requestValidator(provider, name) {
	const dropped = ['discriminator', '$recursiveRef', '$recursiveAnchor'];
	const spec = read(`provider-specs/${provider}/schemas.json`, (key, value) => {
		if (dropped.includes(key)) return undefined;
		if (typeof value?.nullable !== 'boolean') return value;
		const { nullable, ...schema } = value;
		return nullable ? { anyOf: [schema, { type: 'null' }] } : schema;
	});
	const ajv = new Ajv({
		strict: false,
		validateSchema: false,
		unicodeRegExp: false,
		validateFormats: false,
	});
	return ajv.addSchema(spec, 'spec').getSchema(`spec#/components/schemas/${name}`);
}

(REFERENCE ? describe : describe.skip)(
	'real catalogs (skipped without MCP_INSIGHT_REFERENCE)',
	() => {
		test.each([
			['openaiChat', 'openai', 'CreateChatCompletionRequest'],
			['openaiResponses', 'openai', 'CreateResponse'],
			['anthropic', 'anthropic', 'CreateMessageParams'],
			['gemini', 'gemini', 'GenerateContentRequest'],
		])('every tool is in a request that %s takes', async (api, provider, schemaName) => {
			const validate = requestValidator(provider, schemaName);
			const server = await scriptedModel((conversation) =>
				conversation.turn ? followPlan(conversation) : { calls: [{ name: 'picture', args: {} }] },
			);
			const picture = {
				name: 'picture',
				result: { content: [{ type: 'image', mimeType: 'image/png', data: 'iVBORw0KGgo=' }] },
			};
			for (const file of readdirSync(join(REFERENCE, 'catalogs'))) {
				const tools = [...toolsOf(file.replace('.json', '')), picture];
				const loop = await loopWith({
					api,
					model: modelAt(api, server.through(api).baseUrl),
					sources: [memorySource(file, tools)],
					settings: { approval: 'never' },
					agent: { toolSearch: 'off' },
				});
				await loop.pass();
				expect(loop.answers()).toMatchObject([{ errorMessage: null, warnings: [] }]);
				expect(server.requests.at(-1).tools).toHaveLength(tools.length + 1);
			}
			for (const { body } of server.requests)
				expect(validate({ model: 'a-model', ...body }) || validate.errors.slice(0, 5)).toBe(true);
		});

		test.each([
			['tuning', tuning],
			['held-out', heldOut],
		])(
			'tool search has the right tool in its first five for nine in ten %s queries',
			(set, { queries }) => {
				const entries = Object.keys(queries).flatMap((server) =>
					readCatalog(toolsOf(server), (text) => text).tools.map((tool) => ({ server, tool })),
				);
				const search = indexTools(entries);
				const all = Object.entries(queries).flatMap(([server, own]) =>
					Object.entries(own).map(([query, right]) => ({ server, query, right })),
				);
				const misses = all.filter(
					({ server, query, right }) =>
						!search(query).some(
							(found) => found.server === server && right.includes(found.tool.name),
						),
				);
				process.stderr.write(
					`Tool search: ${all.length - misses.length} of ${all.length} ${set} queries, among ${entries.length} tools\n`,
				);
				expect(misses.length / all.length).toBeLessThanOrEqual(0.1);
			},
		);
	},
);
