name: pinned
mcpServers:
  memory: { command: npx, args: [-y, "@modelcontextprotocol/server-memory"] }
