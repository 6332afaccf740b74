import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sparePort } from '../standIns/http';
import { N8nApi } from './api';
import { type Program, startProgram } from './process';

export const PACKAGE = 'n8n-nodes-mcp-insight';

export interface Installation {
	n8nFolder: string;
	/** Absent when the caller installs the package in `home` itself. */
	packageFolder?: string;
	/** What `warmUp.ts` has left, for a quicker start. */
	warmFolder?: string;
}

interface StartOptions {
	env?: Record<string, string>;
	home?: string;
	port?: number;
}

const OFF = [
	'DIAGNOSTICS_ENABLED',
	'VERSION_NOTIFICATIONS_ENABLED',
	'VERSION_NOTIFICATIONS_WHATS_NEW_ENABLED',
	'TEMPLATES_ENABLED',
	'DYNAMIC_BANNERS_ENABLED',
	'PERSONALIZATION_ENABLED',
	'LICENSE_AUTO_RENEW_ENABLED',
	'VERIFIED_PACKAGES_ENABLED',
	'SECURE_COOKIE',
];

/** On loopback, and calling nobody. */
const QUIET = {
	...Object.fromEntries(OFF.map((name) => [`N8N_${name}`, 'false'])),
	N8N_LISTEN_ADDRESS: '127.0.0.1',
	// n8n may resume an overdue execution before it has started `otel`, which then fails that execution.
	N8N_DISABLED_MODULES: 'mcp-registry,instance-ai,agents,otel',
	// On a starved machine the usual 5 s run out, and n8n then refuses every request.
	DB_PING_TIMEOUT_MS: '120000',
	N8N_UNVERIFIED_PACKAGES_ENABLED: 'true',
	N8N_ENCRYPTION_KEY: 'a-key-for-local-instances-only',
};

/** n8n gets no other variable of the shell, and so none of its keys. */
const INHERITED = /^(PATH|HOME|TMPDIR|NODE_EXTRA_CA_CERTS|(HTTPS?|NO)_PROXY)$/i;

/** A real n8n with the package installed, and its REST API signed in as the owner. */
export class N8n extends N8nApi {
	main!: Program;
	workers: Program[] = [];
	webhookProcesses: Program[] = [];
	/** The address of each process that serves links. */
	readonly linkServers = [this.url];

	private constructor(
		private readonly n8nFolder: string,
		readonly home: string,
		readonly port: number,
		private readonly env: Record<string, string>,
	) {
		super(`http://127.0.0.1:${port}`);
	}

	static async start(installation: Installation, options?: StartOptions): Promise<N8n> {
		const n8n = await N8n.startWithoutOwner(installation, options);
		await n8n.setUpOwner();
		return n8n;
	}

	static async startWithoutOwner(
		{ n8nFolder, packageFolder, warmFolder }: Installation,
		options: StartOptions = {},
	): Promise<N8n> {
		const home = options.home ?? mkdtempSync(join(tmpdir(), 'mcp-insight-'));
		const env = { ...options.env };
		if (warmFolder) {
			cpSync(join(warmFolder, 'database.sqlite'), join(home, '.n8n/database.sqlite'));
			// Compiled code holds only for the options that it was compiled under.
			if (!env.NODE_OPTIONS) env.NODE_COMPILE_CACHE = join(warmFolder, 'compiled');
		}
		const n8n = new N8n(n8nFolder, home, options.port ?? (await sparePort()), env);
		if (packageFolder) n8n.install(packageFolder);
		await n8n.startMain();
		return n8n;
	}

	/** Puts a build of the package in place of any other. n8n loads it when it next starts. */
	install(packageFolder: string): void {
		const target = join(this.home, '.n8n/nodes/node_modules', PACKAGE);
		rmSync(target, { recursive: true, force: true });
		cpSync(packageFolder, target, { recursive: true });
	}

	get programs(): Program[] {
		return [this.main, ...this.workers, ...this.webhookProcesses];
	}

	async startMain(): Promise<void> {
		const isReady = async (): Promise<boolean> =>
			(await fetch(`${this.url}/healthz/readiness`)).ok &&
			Boolean(await (await fetch(`${this.url}/rest/settings`)).json());
		this.main = await this.run('start', { N8N_PORT: String(this.port) }, isReady);
	}

	async startWorker(): Promise<Program> {
		const port = String(await sparePort());
		const env = {
			QUEUE_HEALTH_CHECK_ACTIVE: 'true',
			QUEUE_HEALTH_CHECK_PORT: port,
			N8N_WORKER_SERVER_ADDRESS: '127.0.0.1',
		};
		const worker = await this.run(
			'worker',
			env,
			async () => (await fetch(`http://127.0.0.1:${port}/healthz/readiness`)).ok,
		);
		this.workers.push(worker);
		return worker;
	}

	async startWebhookProcess(): Promise<void> {
		const port = String(await sparePort());
		const url = `http://127.0.0.1:${port}`;
		const isReady = async (): Promise<boolean> => (await fetch(`${url}/healthz/readiness`)).ok;
		this.webhookProcesses.push(await this.run('webhook', { N8N_PORT: port }, isReady));
		this.linkServers.push(url);
	}

	async stop(): Promise<void> {
		await Promise.all(this.programs.map((program) => program.kill()));
		rmSync(this.home, { recursive: true, force: true });
	}

	private async run(
		command: string,
		env: Record<string, string>,
		isReady: () => Promise<unknown>,
	): Promise<Program> {
		// A process that finds this, after a kill or beside another, pauses for 10 s.
		rmSync(join(this.home, '.n8n/crash.journal'), { force: true });
		const brokerPort = String(await sparePort());
		const inherited = Object.fromEntries(
			Object.entries(process.env).filter(([name]) => INHERITED.test(name)),
		);
		const addresses = {
			WEBHOOK_URL: this.url,
			N8N_EDITOR_BASE_URL: this.url,
			N8N_RUNNERS_BROKER_PORT: brokerPort,
		};
		return startProgram(
			[process.execPath, join(this.n8nFolder, 'node_modules/n8n/bin/n8n'), command],
			{
				env: {
					...inherited,
					...QUIET,
					...addresses,
					N8N_USER_FOLDER: this.home,
					NO_PROXY: '127.0.0.1,localhost',
					...env,
					...this.env,
				},
				cwd: this.home,
				logFile: join(this.home, `${command}-${brokerPort}.log`),
				isReady,
			},
		);
	}
}
