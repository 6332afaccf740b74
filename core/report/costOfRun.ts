import { plural } from '../text';

export interface Spent {
	tokens: number;
	costUsd: number | null;
}

/** A sum with an unknown part is unknown. The rounding only takes off the noise of binary fractions. */
export function addCost(sum: number | null, cost: number | null): number | null {
	return sum === null || cost === null ? null : Number((sum + cost).toFixed(10));
}

export function sumOf(parts: Spent[]): Spent {
	return parts.reduce(
		(sum, { tokens, costUsd }) => ({
			tokens: sum.tokens + tokens,
			costUsd: addCost(sum.costUsd, costUsd),
		}),
		{ tokens: 0, costUsd: 0 },
	);
}

export function dollarsInWords(amount: number): string {
	const digits = { minimumFractionDigits: 2, maximumFractionDigits: amount < 0.01 ? 8 : 4 };
	return `$${amount.toLocaleString('en-US', digits)}`;
}

export function tokensInWords(count: number): string {
	return plural(count, 'token');
}

export function spentInWords({ tokens, costUsd }: Spent): string {
	const cost =
		costUsd === null ? 'whose price is not known' : `which cost ${dollarsInWords(costUsd)}`;
	return `The run used ${tokensInWords(tokens)}, ${cost}.`;
}
