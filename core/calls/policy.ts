import { Fault } from '../fault';
import { fingerprint, isReadOnly, type Tool } from '../mcp/catalog';
import type { ToolsetSettings } from '../run/settings';

const PIN = /^(.*)@([0-9a-f]{32})$/s;

/** How an exemption names a tool: together with the definition that was exempted. */
export function pinOf(tool: Tool): string {
	return `${tool.name}@${fingerprint(tool)}`;
}

/** Undefined for text that is not a pin. */
export function pinnedName(pin: string): string | undefined {
	return PIN.exec(pin)?.[1];
}

/** Names are typed as well as picked, so a guard must not slip on letter case. */
export const sameName = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

export function isEnabled({ include, selection }: ToolsetSettings, name: string): boolean {
	if (include === 'selected') return selection.includes(name);
	return include === 'all' || !selection.some((excluded) => sameName(excluded, name));
}

export function hasStalePin({ neverAsk }: ToolsetSettings, tool: Tool): boolean {
	const isPinned = neverAsk.some((pin) => pinnedName(pin) === tool.name);
	return isPinned && !neverAsk.includes(pinOf(tool));
}

export function alwaysAsks({ alwaysAsk }: ToolsetSettings, tool: Tool): boolean {
	return alwaysAsk.some((name) => sameName(name, tool.name));
}

export function needsApproval(settings: ToolsetSettings, tool: Tool): boolean {
	if (alwaysAsks(settings, tool)) return true;
	if (settings.neverAsk.some((pin) => pinnedName(pin) === tool.name))
		return hasStalePin(settings, tool);
	if (settings.approval === 'never') return false;
	return !(settings.approval === 'unlessReadOnly' && isReadOnly(tool));
}

export function assertPinned({ neverAsk }: ToolsetSettings, tools: Tool[]): void {
	const bare = neverAsk.find((pin) => !PIN.test(pin));
	if (bare === undefined) return;
	const tool = tools.find(({ name }) => name === bare);
	const remedy = `Pick it from the list under "Never Ask For"${tool ? `, or write it as ${pinOf(tool)}` : ''}.`;
	throw new Fault(
		'setup',
		`The exemption of ${bare} is not pinned to the tool's definition`,
		remedy,
	);
}
