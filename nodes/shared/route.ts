import {
	type ICredentialDataDecryptedObject,
	isDomainAllowed,
	type NodeEgressFilter,
} from 'n8n-workflow';
import { Fault } from '../../core/fault';
import { memo } from '../../core/memo';
import { directNetwork } from '../../core/net/directNetwork';
import type { Network, Route } from '../../core/net/network';
import { networkFault } from '../../core/net/networkFault';
import { assertHasEgressFilter } from './hostCheck';

export interface HasEgressFilter {
	/** Before n8n 2.39 there is no filter while the policy is off. */
	helpers: { getSecureEgressFilter(): NodeEgressFilter | undefined };
}

const networks = new Map<NodeEgressFilter | undefined, Network>();

export function ssrfFault(url: URL, error: Error): Fault {
	if (!/^Ssrf/.test(error.name)) return networkFault(error, url);
	const remedy =
		"Ask n8n's administrator to add it to N8N_SSRF_ALLOWED_HOSTNAMES or N8N_SSRF_ALLOWED_IP_RANGES.";
	return new Fault('policy', `n8n's SSRF policy does not allow ${url.host}`, remedy, {
		hadNoEffect: true,
	});
}

/** The process's network, under the administrator's SSRF policy. */
export function networkOf(context: HasEgressFilter): Network {
	assertHasEgressFilter(context);
	const filter = context.helpers.getSecureEgressFilter();
	return memo(networks, filter, () =>
		directNetwork({
			lookup: filter?.createSecureLookup(),
			async assertAllowed(url) {
				const verdict = await filter?.validateUrl(url);
				if (verdict && !verdict.ok) throw ssrfFault(url, verdict.error);
			},
		}),
	);
}

/**
 * A credential's "Allowed HTTP Request Domains". n8n's editor sets None by itself on OAuth and
 * model credentials, meaning "in no other node", so there it leaves the credential's own address.
 */
export function credentialDomains(
	credential: ICredentialDataDecryptedObject,
	ownUrl?: string,
): (url: URL) => void {
	const mode = credential.allowedHttpRequestDomains;
	if (mode !== 'domains' && mode !== 'none') return () => {};
	const allowedDomains = String(
		mode === 'none' ? (ownUrl ? new URL(ownUrl).hostname : '') : (credential.allowedDomains ?? ''),
	).trim();
	return (url) => {
		if (allowedDomains && isDomainAllowed({ url: url.href, allowedDomains })) return;
		const message = `The domain ${url.hostname} is not allowed by the credential (allowed: ${allowedDomains || 'none'})`;
		throw new Fault('policy', message, 'Change its Allowed HTTP Request Domains.', {
			hadNoEffect: true,
		});
	};
}

/** For an address that no credential's domain list covers. n8n's SSRF policy still applies. */
export function routeWithoutDomainList(context: HasEgressFilter): Route {
	return { network: networkOf(context), assertAllowed() {} };
}
