name: repo-lifecycle
version: 1.0.0
description: Set a repository up for agent work, resume where the last session stopped, and hand off cleanly.
license: Apache-2.0
author: skilloci contributors
keywords: [handoff, progress, onboarding]

router: using-repo-lifecycle

mcpServers:
  features:
    command: node
    args: [servers/features.mjs]
    env:
      TRACKER_TOKEN: ${TRACKER_TOKEN:-}

hooks:
  - { on: before-tool, tool: shell, run: [node, hooks/guard-push.mjs], timeout: 10, required: true }

access:
  server:features: { read: [.], hosts: [api.github.com] }
  hook:guard-push: {}

tools: { git: ">=2.23", node: ">=20" }

requires:
  set-up-repo: { tools: [git] }
  resume-work: { mcpServers: [features], tools: [git] }
  wrap-up: { skills: [resume-work], tools: [git] }

adapters:
  claude:
    bindings:
      actions: { dispatch: the Agent tool }
      roles: { reviewer: the handoff-reviewer subagent }
      tiers: { small: claude-haiku-4-5 }
  codex:
    bindings:
      actions: { dispatch: spawn_agent }
      roles: { reviewer: the handoff-reviewer agent }
      tiers: { small: gpt-5.1-codex-mini }
