const ID_WORDS = /^(?:ids?|uuid|guid|pk|rowid|pmid|sku|zip|postcode|phone|timestamp|date|at)$/;

/** A field called `month` holds a part of a date only if its value could be one. */
const DATE_PARTS = new Map([
	['year', [1900, 2200]],
	['quarter', [1, 4]],
	['month', [1, 12]],
	['week', [0, 53]],
	['day', [1, 31]],
]);

/** Whether a field or column of this name holds an id or a date, as `customerId` and `created_at` do. */
export function namesNoQuantity(name: string, value: number): boolean {
	const words = name
		.slice(-60)
		.replace(/([a-z])([A-Z])/g, '$1 $2')
		.toLowerCase()
		.match(/[\p{L}\d]+/gu);
	if (!words) return name.trim() === '#';
	// As in `tickets_per_day`, `sales_to_date` and `count(id)`.
	if (words.some((word) => /^(?:per|by|to|this|last|count|num|total|distinct)$/.test(word)))
		return false;
	const last = words[words.length - 1];
	const range = DATE_PARTS.get(last);
	return range ? value >= range[0] && value <= range[1] : ID_WORDS.test(last);
}
