name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          # The upgrade test builds an earlier commit.
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - uses: actions/cache@v4
        with:
          path: ~/.cache/n8n-nodes-mcp-insight
          key: n8n-${{ hashFiles('scripts/n8n/host/package-lock.json', 'test/e2e/upgrade.test.ts') }}
      - run: .ci/run
        env:
          # The real catalogs are not in this repository, so their suite is skipped here.
          MCP_INSIGHT_REFERENCE: ''
