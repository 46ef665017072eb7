/** Where things are inside every container. */
export const AGENT_DIR = '/opt/evalfarm-agent';
export const AGENT_PACKAGE_MOUNT = '/.evalfarm-agent';
export const AGENT_PACKAGE = `${AGENT_PACKAGE_MOUNT}/package`;
export const AGENT_BIN = `${AGENT_PACKAGE}/bin`;
/** Codex notes the absolute paths of its conversations. So where steps differ in their user, it keeps them in no one's home. */
export const SHARED_CODEX_HOME = '/home/evalfarm-codex';
export const MCP_DIR = '/opt/evalfarm-mcp/files';
export const RUNTIME_MOUNT = '/.evalfarm';
export const RUNTIME = `${RUNTIME_MOUNT}/runtime`;

/** Runs a program of the runtime volume through its own loader and libraries, so that any Linux image will do. */
export function runtimeCommand(
  program: 'node' | 'mkfifo' | 'setpriv' | 'env' | 'base64' | 'mkdir',
  ...args: string[]
): [string, ...string[]] {
  return [`${RUNTIME}/ld.so`, '--library-path', `${RUNTIME}/lib`, `${RUNTIME}/${program}`, ...args];
}

/** A shell command that runs a script of the runtime volume. */
export function runtimeScript(name: string, ...args: string[]): string {
  // An image sets these for its own programs, and they could break the runtime's Node.
  return `unset NODE_OPTIONS LD_PRELOAD; exec ${runtimeCommand('node', `${RUNTIME}/${name}`, ...args).join(' ')}`;
}

/** Each connection to this socket starts the MCP server of that name. */
export function mcpSocket(name: string): string {
  return `/dev/.mcp-${name}`;
}

/** The path of the script that an agent runs, with no arguments, to reach the MCP server of that name. */
export function mcpLauncher(name: string): string {
  return `/opt/evalfarm-mcp-launchers/${name}`;
}
