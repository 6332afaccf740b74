import { parseCookie, stringifySetCookie } from 'cookie';
import { jwtVerify, SignJWT } from 'jose';
import type { z } from 'zod';

/** One portal's cookies in one request. Its methods that change a cookie return a Set-Cookie header. */
export class SignedCookies {
	private readonly received: Record<string, string | undefined>;

	constructor(
		private readonly portalUrl: URL,
		private readonly key: Uint8Array,
		header: string,
		private readonly now: number,
	) {
		this.received = parseCookie(header);
	}

	/** Browsers send the oldest first. */
	names(): string[] {
		return Object.keys(this.received);
	}

	/** Nothing, if the cookie is missing, changed, expired, or was made under another name or key. */
	async read<Value>(name: string, shape: z.ZodType<Value>): Promise<Value | undefined> {
		const checks = { algorithms: ['HS256'], audience: name, currentDate: new Date(this.now) };
		const token = await jwtVerify(this.received[name] ?? '', this.key, checks).catch(
			() => undefined,
		);
		return token && shape.safeParse(token.payload.value).data;
	}

	async set(name: string, value: unknown, lifeSeconds: number): Promise<string> {
		const token = await new SignJWT({ value })
			.setProtectedHeader({ alg: 'HS256' })
			.setAudience(name)
			.setExpirationTime(Math.floor(this.now / 1000) + lifeSeconds)
			.sign(this.key);
		return this.header(name, token, lifeSeconds);
	}

	clear(name: string): string {
		return this.header(name, '', 0);
	}

	private header(name: string, text: string, maxAge: number): string {
		const { pathname: path, protocol } = this.portalUrl;
		const secure = protocol === 'https:';
		return stringifySetCookie({
			name,
			value: text,
			path,
			maxAge,
			secure,
			httpOnly: true,
			sameSite: 'lax',
		});
	}
}
