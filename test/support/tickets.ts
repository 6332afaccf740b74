export const close = (id) => ['close_ticket', { id }];
export const get = (id) => ['get_ticket', { id }];

/** The tickets whose calls reached a flow's server, in order. */
export const ran = (flow) => flow.server.calls.map(({ args }) => args.id);

export const statuses = ([answer]) => answer.toolCalls.map(({ status }) => status);
