package: pypi:gptme
# It drops an @ and what follows from a model's name.
renamesModel: true
env:
  OPENAI_BASE_URL: ${EVALFARM_BASE_URL}
  OPENAI_API_KEY: ${EVALFARM_API_KEY}
  # It would try to download a tokenizer.
  GPTME_TIKTOKEN_TIMEOUT: 0
home:
  .config/gptme/config.toml:
    mcp:
      enabled: true
      auto_start: true
      servers:
        - { name: "${MCP_NAME}", command: "${MCP_COMMAND}" }
# The same name goes on with the same conversation.
command: $EVALFARM_AGENT_BIN/gptme -n --name trial --workspace . --model "local/$EVALFARM_MODEL" --tool-format tool -- "$EVALFARM_PROMPT"
# It calls Gemini only over OpenAI chat.
byProtocol:
  anthropic-messages:
    env:
      ANTHROPIC_BASE_URL: ${EVALFARM_ORIGIN}
      ANTHROPIC_API_KEY: ${EVALFARM_API_KEY}
    # It would ask a smaller model of the provider to name the conversation.
    home: &named
      .local/share/gptme/logs/trial/config.toml: { chat: { name: trial, workspace: . } }
    command: $EVALFARM_AGENT_BIN/gptme -n --name trial --workspace . --model "anthropic/$EVALFARM_MODEL" --tool-format tool -- "$EVALFARM_PROMPT"
  # For the models that it lists as too old for responses, it still uses chat.
  openai-responses:
    home: *named
    command: $EVALFARM_AGENT_BIN/gptme -n --name trial --workspace . --model "openai/$EVALFARM_MODEL" --tool-format tool -- "$EVALFARM_PROMPT"
  openai-chat: {}
withInstructions:
  file: .config/gptme/AGENTS.md
