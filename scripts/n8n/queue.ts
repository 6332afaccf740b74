import { execFileSync } from 'node:child_process';
import { chownSync, globSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { request as forward } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { serve, sparePort } from '../standIns/http';
import { type Installation, N8n } from './instance';
import { findProgram, type Program, startProgram } from './process';

const INITDB = findProgram('initdb') ?? globSync('/usr/lib/postgresql/*/bin/initdb').at(-1);
const REDIS = findProgram('redis-server');

export const canRunQueue = Boolean(INITDB && REDIS);

/** Postgres refuses to run as root. */
function postgresUser(): { uid: number; gid: number } | undefined {
	if (process.getuid?.() !== 0) return undefined;
	const id = (flag: string): number => Number(execFileSync('id', [flag, 'nobody']));
	return { uid: id('-u'), gid: id('-g') };
}

function startPostgres(folder: string, port: string): Promise<Program> {
	const binary = (name: string): string => join(realpathSync(INITDB as string), '..', name);
	const user = postgresUser();
	if (user) chownSync(folder, user.uid, user.gid);
	execFileSync(
		binary('initdb'),
		['-D', 'data', '-U', 'n8n', '-A', 'trust', '-E', 'UTF8', '--locale=C', '-N'],
		{ ...user, cwd: folder },
	);
	return startProgram([binary('postgres'), '-D', 'data', '-h', '127.0.0.1', '-p', port, '-k', ''], {
		...user,
		cwd: folder,
		logFile: join(folder, 'postgres.log'),
		isReady: async () => execFileSync(binary('pg_isready'), ['-h', '127.0.0.1', '-p', port]),
	});
}

function startRedis(folder: string, port: string): Promise<Program> {
	return startProgram([REDIS as string, '--bind', '127.0.0.1', '--port', port, '--save', ''], {
		cwd: folder,
		logFile: join(folder, 'redis.log'),
		isReady: async () =>
			execFileSync(join(REDIS as string, '../redis-cli'), ['-p', port, 'ping'], { stdio: 'pipe' }),
	});
}

interface Queue {
	n8n: N8n;
	close(): Promise<void>;
}

/** n8n in queue mode: Postgres, Redis, a main process and two workers, on spare ports. */
export async function startQueue(
	installation: Installation,
	env: Record<string, string> = {},
): Promise<Queue> {
	const folder = mkdtempSync(join(tmpdir(), 'mcp-insight-queue-'));
	const [postgresPort, redisPort] = [String(await sparePort()), String(await sparePort())];
	const stores = [await startPostgres(folder, postgresPort), await startRedis(folder, redisPort)];
	const n8n = await N8n.start(installation, {
		env: {
			EXECUTIONS_MODE: 'queue',
			DB_TYPE: 'postgresdb',
			DB_POSTGRESDB_HOST: '127.0.0.1',
			DB_POSTGRESDB_PORT: postgresPort,
			DB_POSTGRESDB_DATABASE: 'postgres',
			DB_POSTGRESDB_USER: 'n8n',
			QUEUE_BULL_REDIS_HOST: '127.0.0.1',
			QUEUE_BULL_REDIS_PORT: redisPort,
			...env,
		},
	});
	await Promise.all([n8n.startWorker(), n8n.startWorker()]);
	return {
		n8n,
		async close() {
			await n8n.stop();
			await Promise.all(stores.map((store) => store.kill()));
			rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
		},
	};
}

/** Queue mode with a webhook process too. Links lead to a balancer, which takes it and the main process in turn. */
export async function startBalancedQueue(installation: Installation): Promise<Queue> {
	let turn = 0;
	const balancer = await serve((request, response) => {
		const { linkServers } = queue.n8n;
		const { url, method, headers } = request;
		const target = linkServers[turn++ % linkServers.length] + url;
		const onward = forward(target, { method, headers, agent: false }, (reply) =>
			reply.pipe(response.writeHead(reply.statusCode as number, reply.headers)),
		);
		request.pipe(onward.on('error', (error) => response.destroy(error)));
	});
	// A busy client could otherwise reuse a connection just as it is closed.
	balancer.server.keepAliveTimeout = 0;
	const queue = await startQueue(installation, { WEBHOOK_URL: balancer.url });
	await queue.n8n.startWebhookProcess();
	return {
		n8n: queue.n8n,
		async close() {
			await queue.close();
			await balancer.close();
		},
	};
}
