import fc from 'fast-check';

export const outsideText = fc.oneof(
	fc.string({ unit: 'binary' }),
	fc
		.array(
			fc.constantFrom(
				'<script>',
				'"',
				"'",
				'</textarea>',
				'`',
				'```',
				'\n',
				'\r',
				'[a](b)',
				'\u202e',
				'&',
				' ',
			),
		)
		.map((parts) => parts.join('')),
);

/** The fields of a call that outside text can reach. */
export const inEveryField = (value) => ({
	question: value,
	rationale: value,
	context: value,
	server: value,
	tool: value,
	description: value,
	args: { [value]: value, nested: [value] },
});
