const opened = [];

/** Closes a server when the test file ends. Tests run concurrently, so none can do it sooner. */
export async function kept(starting) {
	const server = await starting;
	opened.push(server);
	return server;
}

afterAll(() => Promise.all(opened.map((server) => server.close())));
