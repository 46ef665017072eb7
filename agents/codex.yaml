package: npm:@openai/codex
protocols: [openai-responses]
home:
  .codex/config.toml:
    model: ${EVALFARM_MODEL}
    model_provider: evalfarm
    # The container is the sandbox.
    approval_policy: never
    sandbox_mode: danger-full-access
    model_providers:
      evalfarm: { name: evalfarm, base_url: "${EVALFARM_BASE_URL}", env_key: EVALFARM_API_KEY, wire_api: responses }
    mcp_servers:
      ${MCP_NAME}: { command: "${MCP_COMMAND}", required: true, startup_timeout_sec: 120 }
command: $EVALFARM_AGENT_BIN/codex exec --skip-git-repo-check -- "$EVALFARM_PROMPT"
resume: $EVALFARM_AGENT_BIN/codex exec --skip-git-repo-check resume --last -- "$EVALFARM_PROMPT"
withInstructions:
  home: { .codex/config.toml: { developer_instructions: "${EVALFARM_INSTRUCTIONS}" } }
