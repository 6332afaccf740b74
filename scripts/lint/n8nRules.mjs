export { configWithoutCloudSupport } from '@n8n/node-cli/eslint';
