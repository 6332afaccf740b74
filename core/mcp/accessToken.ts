import type { Clock } from '../clock';
import { Fault, messageOf } from '../fault';

export interface Token {
	value: string;
	expiresAt?: number;
}

const RENEW_EARLY_MS = 30_000;

/** An OAuth access token that is renewed once, however many requests find it stale. */
export class AccessToken {
	/** Every value that it has had, for redaction. */
	readonly values: string[];
	private renewal?: Promise<void>;
	private renewAt: number;

	constructor(
		private token: Token,
		private readonly fetchNewer: (stale: string) => Promise<Token>,
		private readonly clock: Clock,
	) {
		this.values = [token.value];
		this.renewAt = (token.expiresAt ?? Infinity) - RENEW_EARLY_MS;
	}

	async current(): Promise<string> {
		if (this.clock.now() >= this.renewAt) {
			// The token may well still work, and if it does not, the 401 reports this failure.
			await this.renew(this.token.value).catch(() => (this.renewAt = Infinity));
		}
		return this.token.value;
	}

	async renew(stale: string): Promise<void> {
		if (stale !== this.token.value) return;
		this.renewal ??= this.replace(stale).finally(() => (this.renewal = undefined));
		await this.renewal;
	}

	private async replace(stale: string): Promise<void> {
		this.token = await this.fetchNewer(stale).catch((error: unknown) => {
			const message = `The OAuth token could not be refreshed: ${messageOf(error)}`;
			const remedy = 'Open the credential and connect it again.';
			throw new Fault('unauthorized', message, remedy, { hadNoEffect: true });
		});
		this.values.push(this.token.value);
		const now = this.clock.now();
		const lifetime = (this.token.expiresAt ?? Infinity) - now;
		this.renewAt = now + Math.max(lifetime - RENEW_EARLY_MS, lifetime / 2);
	}
}
