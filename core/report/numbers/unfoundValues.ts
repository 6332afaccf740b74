import { type Evidence, quantitiesIn } from './evidence';

/**
 * Half of the last place that a value states. Zeros at its end may come from rounding, as long as two
 * digits are left: 97000 stands for 97470, and 100000 does not.
 */
function toleranceOf(value: number): number {
	const [mantissa, exponent] = Math.abs(value).toExponential().split('e');
	const digits = mantissa.replace('.', '').length;
	const firstPlace = Number(exponent);
	const lastPlace = Math.min(firstPlace - digits + 1, Math.max(0, firstPlace - 1));
	return 10 ** lastPlace / 2 + Math.abs(value) * Number.EPSILON * 4;
}

function hasBetween(sorted: Float64Array, least: number, most: number): boolean {
	let low = 0;
	let high = sorted.length;
	while (low < high) {
		const middle = (low + high) >>> 1;
		if (sorted[middle] < least) low = middle + 1;
		else high = middle;
	}
	return sorted[low] <= most;
}

/** The values that no result holds, allowing for rounding. */
export function unfoundValues(values: number[], evidence: Evidence[]): number[] {
	const sorted = Float64Array.from(quantitiesIn(evidence)).sort();
	return values.filter((value) => {
		const tolerance = toleranceOf(value);
		// Just below a power of ten, two digits reach one place further.
		const isPowerOfTen = /^10{2,}$/.test(String(Math.abs(value)));
		const inward = isPowerOfTen ? tolerance / 10 : tolerance;
		const [below, above] = value < 0 ? [tolerance, inward] : [inward, tolerance];
		return !hasBetween(sorted, value - below, value + above);
	});
}
