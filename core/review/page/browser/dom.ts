export function all<Found extends HTMLElement>(
	selector: string,
	within: ParentNode = document,
): Found[] {
	return [...within.querySelectorAll<Found>(selector)];
}

export function create<Tag extends keyof HTMLElementTagNameMap>(
	tag: Tag,
	properties: Partial<HTMLElementTagNameMap[Tag]>,
	...children: Array<Node | string>
): HTMLElementTagNameMap[Tag] {
	const element = Object.assign(document.createElement(tag), properties);
	element.append(...children);
	return element;
}

/** Leaves the same words alone, so that a screen reader does not repeat them. */
export function setText(selector: string, text: string): void {
	const element = document.querySelector(selector);
	if (element && element.textContent !== text) element.textContent = text;
}

export function pause(milliseconds: number): Promise<undefined> {
	return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
