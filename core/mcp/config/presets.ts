export interface Preset {
	name: string;
	description: string;
	url: string;
	/** Every preset that takes a token takes it as a bearer token. */
	token: 'none' | 'optional' | 'required';
}

export const PRESETS: Record<string, Preset> = {
	context7: {
		name: 'Context7',
		description: 'Current documentation of programming libraries',
		url: 'https://mcp.context7.com/mcp',
		token: 'optional',
	},
	deepWiki: {
		name: 'DeepWiki',
		description: 'Documentation of public GitHub repositories',
		url: 'https://mcp.deepwiki.com/mcp',
		token: 'none',
	},
	gitHub: {
		name: 'GitHub',
		description: 'Repositories, issues and pull requests on GitHub',
		url: 'https://api.githubcopilot.com/mcp/',
		token: 'required',
	},
	pubMed: {
		name: 'PubMed',
		description:
			'Biomedical literature, through the public instance of cyanheads/pubmed-mcp-server',
		url: 'https://pubmed.caseyjhand.com/mcp',
		token: 'none',
	},
};
