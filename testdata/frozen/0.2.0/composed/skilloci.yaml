name: company
sources:
  - from: "github:example/upstream#v1.0.0"
    only: [skill:plan]
mcpServers:
  example: { command: npx, args: [-y, example-server] }
