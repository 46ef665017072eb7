prompt: "[proof mcp] Look up the pin, and write it into proof.txt."
mcpServers:
  vault: { command: python3 $EVALFARM_MCP_DIR/vault.py }
checks:
  uses an MCP server: { file: proof.txt, equals: pin-4711 }
