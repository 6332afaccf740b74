import type { JsonObject } from '../../core/json';
import type { ServedTool } from '../standIns/mcpServer';

const text = (description: string): object => ({ type: 'string', description });
const parameters = (properties: object, required: string[]): object => ({
	type: 'object',
	properties,
	required,
	additionalProperties: false,
});
const id = text("The ticket's id, such as T-101");

/** A helpdesk whose tickets live in memory. */
export function helpdeskTools(): ServedTool[] {
	const tickets: JsonObject[] = [
		{ id: 'T-101', title: 'VPN drops every hour', status: 'open' },
		{ id: 'T-102', title: 'Printer on floor 2 is jammed', status: 'open' },
		{ id: 'T-103', title: 'New laptop for the front desk', status: 'closed' },
	];
	const describe = (ticket: JsonObject): string =>
		`${ticket.id} (${ticket.title}) is ${ticket.status}.`;
	const withTicket =
		(use: (ticket: JsonObject, args: JsonObject) => string) =>
		(args: JsonObject): unknown => {
			const ticket = tickets.find((each) => each.id === args.id);
			return ticket
				? use(ticket, args)
				: { isError: true, content: [{ type: 'text', text: `There is no ticket ${args.id}.` }] };
		};
	return [
		{
			name: 'list_tickets',
			description: 'Lists the tickets, or those with one status.',
			annotations: { readOnlyHint: true },
			inputSchema: parameters({ status: { enum: ['open', 'closed'] } }, []),
			run: ({ status }) =>
				tickets
					.filter((ticket) => !status || ticket.status === status)
					.map(describe)
					.join('\n') || 'No tickets.',
		},
		{
			name: 'get_ticket',
			description: 'Reads one ticket.',
			annotations: { readOnlyHint: true },
			inputSchema: parameters({ id }, ['id']),
			run: withTicket(describe),
		},
		{
			name: 'create_ticket',
			description: 'Opens a new ticket.',
			annotations: { destructiveHint: false },
			inputSchema: parameters({ title: text('What is wrong') }, ['title']),
			run: ({ title }) =>
				describe(
					tickets[tickets.push({ id: `T-${101 + tickets.length}`, title, status: 'open' }) - 1],
				),
		},
		{
			name: 'close_ticket',
			description: 'Closes a ticket for good, with a note for its reporter.',
			annotations: { destructiveHint: true },
			inputSchema: parameters({ id, resolution: text('How it was solved') }, ['id', 'resolution']),
			run: withTicket((ticket, { resolution }) =>
				describe(Object.assign(ticket, { status: 'closed', resolution })),
			),
		},
	];
}
