/** Several processes then run executions and serve links. */
export const isQueueMode = process.env.EXECUTIONS_MODE === 'queue';
