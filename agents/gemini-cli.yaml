package: npm:@google/gemini-cli
protocols: [gemini]
# It swaps some models for their successors.
renamesModel: true
env:
  GOOGLE_GEMINI_BASE_URL: ${EVALFARM_ORIGIN}
  GEMINI_API_KEY: ${EVALFARM_API_KEY}
  GEMINI_MODEL: ${EVALFARM_MODEL}
  GEMINI_CLI_TRUST_WORKSPACE: true
  # It would start itself a second time, only to raise its heap limit.
  GEMINI_CLI_NO_RELAUNCH: true
home:
  .gemini/settings.json:
    security: { auth: { selectedType: gemini-api-key } }
    privacy: { usageStatisticsEnabled: false }
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false }
    mcpServers:
      ${MCP_NAME}: { command: "${MCP_COMMAND}" }
command: $EVALFARM_AGENT_BIN/gemini --yolo --prompt="$EVALFARM_PROMPT"
resume: $EVALFARM_AGENT_BIN/gemini --yolo --resume latest --prompt="$EVALFARM_PROMPT"
withInstructions:
  file: .gemini/GEMINI.md
  # It takes a word such as @dataclass for an import. In its default format, it would put an error in that word's place.
  home: { .gemini/settings.json: { context: { importFormat: flat } } }
