import { posix } from 'node:path';
import type { AgentSpec } from '@evalfarm/shared';
import { stringify as toToml } from 'smol-toml';
import { mcpLauncher } from '../guest/layout.ts';

type CommandAgent = Extract<AgentSpec, { kind: 'command' }>;
type Variables = Record<string, string>;

function fill(text: string, variables: Variables): string {
  return text.replace(/\$\{(\w+)\}/g, (whole, name) =>
    Object.hasOwn(variables, name) ? (variables[name] as string) : whole,
  );
}

/** Fills in `${NAME}`. A key or list item that mentions `${MCP_…}` is repeated for each of the test's servers. */
function render(template: unknown, variables: Variables, servers: string[]): unknown {
  if (typeof template === 'string') return fill(template, variables);
  if (typeof template !== 'object' || template === null) return template;
  const scopes = (part: unknown): Variables[] =>
    'MCP_NAME' in variables || !/\$\{MCP_(NAME|COMMAND)\}/.test(JSON.stringify(part))
      ? [variables]
      : servers.map((name) => ({ ...variables, MCP_NAME: name, MCP_COMMAND: mcpLauncher(name) }));
  if (Array.isArray(template))
    return template.flatMap((item) => scopes(item).map((scope) => render(item, scope, servers)));
  return Object.fromEntries(
    Object.entries(template).flatMap(([key, value]) =>
      scopes(key).map((scope) => [fill(key, scope), render(value, scope, servers)]),
    ),
  );
}

export function fillVariables(env: Variables, variables: Variables): Variables {
  return render(env, variables, []) as Variables;
}

/** Each program has a folder of its own in these. */
const SHARED_FOLDERS = ['.config', '.local/share', '.local/state'];

/** Where in its home folder an agent keeps its settings and its conversation: by its settings files, and by custom. */
export function statePaths(agent: AgentSpec): string[] {
  if (agent.kind !== 'command') return [];
  const paths = [...Object.keys(agent.home ?? {}), ...(agent.instructionsFile ? [agent.instructionsFile] : [])];
  const settings = paths.flatMap((path) => [posix.normalize(path), posix.dirname(path)]);
  const programs = [...agent.command.matchAll(/EVALFARM_AGENT_BIN\}?"?\/([\w-]+)/g)].flatMap(([, name]) => [
    `.${name}`,
    `.${name}.json`,
    ...SHARED_FOLDERS.map((folder) => `${folder}/${name}`),
  ]);
  return [...settings, ...programs].filter((path) => !SHARED_FOLDERS.includes(path));
}

/** The text of each settings file and of the file with the instructions, by its path in the home folder. */
export function adapterFiles(agent: CommandAgent, variables: Variables, servers: string[]): [string, string][] {
  const { home = {}, instructions, instructionsFile } = agent;
  const files = Object.entries(home).map(([path, template]): [string, string] => {
    const settings = render(template, variables, servers);
    return [path, path.endsWith('.toml') ? toToml(settings) : JSON.stringify(settings, null, 2)];
  });
  return instructions && instructionsFile ? [...files, [instructionsFile, instructions]] : files;
}
