package: npm:@anthropic-ai/claude-code
protocols: [anthropic-messages]
env:
  ANTHROPIC_BASE_URL: ${EVALFARM_ORIGIN}
  ANTHROPIC_API_KEY: ${EVALFARM_API_KEY}
  # Its subagents and side calls would otherwise ask for other models.
  ANTHROPIC_DEFAULT_HAIKU_MODEL: ${EVALFARM_MODEL}
  ANTHROPIC_DEFAULT_SONNET_MODEL: ${EVALFARM_MODEL}
  ANTHROPIC_DEFAULT_OPUS_MODEL: ${EVALFARM_MODEL}
  ANTHROPIC_MODEL: ${EVALFARM_MODEL}
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: 1
  # The gateway may hold a call for as long as a rate limit lasts.
  API_TIMEOUT_MS: 86400000
  # Lets it skip permissions as root.
  IS_SANDBOX: 1
home:
  mcp.json:
    mcpServers:
      ${MCP_NAME}: { command: "${MCP_COMMAND}" }
command: $EVALFARM_AGENT_BIN/claude --mcp-config ~/mcp.json --dangerously-skip-permissions -p -- "$EVALFARM_PROMPT"
resume: $EVALFARM_AGENT_BIN/claude --mcp-config ~/mcp.json --dangerously-skip-permissions --continue -p -- "$EVALFARM_PROMPT"
withInstructions:
  command: $EVALFARM_AGENT_BIN/claude --mcp-config ~/mcp.json --dangerously-skip-permissions --append-system-prompt="$EVALFARM_INSTRUCTIONS" -p -- "$EVALFARM_PROMPT"
  resume: $EVALFARM_AGENT_BIN/claude --mcp-config ~/mcp.json --dangerously-skip-permissions --append-system-prompt="$EVALFARM_INSTRUCTIONS" --continue -p -- "$EVALFARM_PROMPT"
