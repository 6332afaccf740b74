export const WIDTH = 560;
export const HEIGHT = 380;
export const TEXT_SIZE = 14;
export const INK = '#24292f';

/** Okabe and Ito's colours, which people with colour blindness can tell apart, and four more. */
export const COLOURS = [
	'#0072b2',
	'#e69f00',
	'#009e73',
	'#cc79a7',
	'#56b4e9',
	'#d55e00',
	'#333333',
	'#f0e442',
	'#6a3d9a',
	'#999999',
	'#8c510a',
	'#b2df8a',
];

/** A value in full, unless it is too long to read that way. */
export function formatValue(value: number): string {
	const size = Math.abs(value);
	if (size >= 1e15 || (size > 0 && size < 1e-6))
		return value.toLocaleString('en-US', { notation: 'scientific' });
	const precision = size >= 1000 ? { maximumFractionDigits: 2 } : { maximumSignificantDigits: 6 };
	return (value || 0).toLocaleString('en-US', precision);
}

/** Millions are shortened, as long as that keeps every digit of the tick. */
export function formatTick(tick: string | number): string {
	const value = Number(tick);
	const isRound = Math.abs(value) >= 1e6 && Number(value.toPrecision(4)) === value;
	return isRound && Math.abs(value) < 1e15
		? value.toLocaleString('en-US', { notation: 'compact', maximumSignificantDigits: 4 })
		: formatValue(value);
}
