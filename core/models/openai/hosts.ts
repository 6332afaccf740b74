const OPENAI = /(^|\.)api\.openai\.com$/;
const AZURE = /\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)$/;

export function isOpenaiItself({ hostname }: URL): boolean {
	return OPENAI.test(hostname);
}

/** Azure has the Responses API only under its v1 path, and not under a deployment's own. */
export function isOpenaiHost({ hostname, pathname }: URL): boolean {
	return OPENAI.test(hostname) || (AZURE.test(hostname) && !pathname.includes('/deployments/'));
}
