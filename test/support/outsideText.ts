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
