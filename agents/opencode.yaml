package: npm:opencode-ai
env:
  OPENCODE_DISABLE_MODELS_FETCH: 1
  OPENCODE_DISABLE_AUTOUPDATE: 1
  OPENCODE_DISABLE_LSP_DOWNLOAD: 1
home:
  .config/opencode/opencode.json:
    model: evalfarm/${EVALFARM_MODEL}
    small_model: evalfarm/${EVALFARM_MODEL}
    provider:
      evalfarm:
        npm: "@ai-sdk/openai-compatible"
        # The gateway may hold a call for as long as a rate limit lasts.
        options: { baseURL: "${EVALFARM_BASE_URL}", apiKey: "${EVALFARM_API_KEY}", timeout: false }
        models:
          ${EVALFARM_MODEL}: {}
    mcp:
      ${MCP_NAME}: { type: local, command: ["${MCP_COMMAND}"], timeout: 120000 }
byProtocol:
  anthropic-messages:
    home: { .config/opencode/opencode.json: { provider: { evalfarm: { npm: "@ai-sdk/anthropic" } } } }
  openai-responses:
    home: { .config/opencode/opencode.json: { provider: { evalfarm: { npm: "@ai-sdk/openai" } } } }
  gemini:
    home: { .config/opencode/opencode.json: { provider: { evalfarm: { npm: "@ai-sdk/google" } } } }
  openai-chat:
    byProvider:
      # Only this client gives OpenRouter its reasoning details back, which Gemini demands.
      openrouter:
        home: { .config/opencode/opencode.json: { provider: { evalfarm: { npm: "@openrouter/ai-sdk-provider" } } } }
# As an argument, the prompt would reach the model in quotes. The title saves a call that asks for one.
command: printf %s "$EVALFARM_PROMPT" | $EVALFARM_AGENT_BIN/opencode run --auto --title trial
resume: printf %s "$EVALFARM_PROMPT" | $EVALFARM_AGENT_BIN/opencode run --auto --continue
withInstructions:
  file: .config/opencode/AGENTS.md
