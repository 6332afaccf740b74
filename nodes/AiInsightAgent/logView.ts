import type { AuditRow } from '../../core/calls/auditRow';
import type { Toolset } from '../McpToolset/toolset';

/** Long enough for a burst of results to go out to the model first. */
const DELAY_MS = 40;

/** Shows audit rows in n8n's log view. An entry costs n8n about as much as a request, so it waits its turn. */
export class LogView {
	private readonly waiting: Array<{ toolset: Toolset; row: AuditRow }> = [];
	private timer?: NodeJS.Timeout;

	constructor(private readonly toolsets: Toolset[]) {}

	/** n8n's own tools log the calls that run. Any other row without a toolset goes under the first. */
	add(row: AuditRow, node: string | undefined): void {
		const toolset =
			this.toolsets.find((each) => each.node === node) ??
			(row.outcome ? undefined : this.toolsets[0]);
		if (!toolset) return;
		this.waiting.push({ toolset, row });
		this.timer ??= setTimeout(() => this.flush(), DELAY_MS);
	}

	flush(): void {
		clearTimeout(this.timer);
		this.timer = undefined;
		for (const { toolset, row } of this.waiting.splice(0)) toolset.show(row);
	}
}
