// Harbor tasks that give the agent an MCP server over HTTP, or skills.
import { shellCall } from '@evalfarm/models/mock';
import { productPath } from '@evalfarm/shared';
import { buildSync } from 'esbuild';

const OFFLINE = '[environment]\nnetwork_mode = "no-network"\n';
const rewards = (condition) => `#!/bin/sh\nif ${condition}; then echo 1; else echo 0; fi > /logs/verifier/reward.txt`;

/** The text of the server, as one CommonJS file. */
export const VAULT = buildSync({
  entryPoints: [productPath('tests/fixtures/vault-server.mjs')],
  bundle: true,
  platform: 'node',
  write: false,
}).outputFiles[0].text;

/** Its entry point starts the server, and nothing waits until that listens. It needs --env TOKEN=open-sesame. */
export function vaultTask(transport, host = 'localhost') {
  const url = `http://${host}:8000/${transport === 'sse' ? 'sse' : 'mcp'}`;
  const server = `name = "vault"\ntransport = "${transport}"\nurl = "${url}"\nheaders = { Authorization = "Bearer \${TOKEN}" }`;
  return {
    'task.toml': `${OFFLINE}[[environment.mcp_servers]]\n${server}`,
    dockerfile: 'COPY vault.cjs /\nENTRYPOINT ["sh", "-c", "node /vault.cjs 8000 & exec \\"$@\\"", "sh"]\n',
    'environment/vault.cjs': VAULT,
    'solution/solve.sh': '#!/bin/sh\necho pin-4711 > pin',
    'tests/test.sh': rewards('[ "$(cat pin)" = pin-4711 ]'),
  };
}

/** The same, with the server as a Compose service. */
export function vaultServiceTask(image) {
  return {
    ...vaultTask('streamable-http', 'vault'),
    dockerfile: '',
    'environment/vault.Dockerfile': `FROM ${image}\nCOPY vault.cjs /\nCMD ["node", "/vault.cjs", "8000", "0.0.0.0"]`,
    'environment/docker-compose.yaml': 'services: { vault: { build: { context: ., dockerfile: vault.Dockerfile } } }',
  };
}

function finish(tools) {
  return {
    text: 'Done.',
    toolCalls: tools.flatMap(({ name }) => (name === 'complete' ? { name, arguments: {} } : [])),
  };
}

/** A model that solves `vaultTask` with the server's tool. */
export function looksUpPin({ tools, messages }) {
  if (tools.length === 0) return { text: 'A title' };
  const results = messages.filter(({ role }) => role === 'tool');
  const { name, namespace } = tools.find((tool) => tool.name.includes('lookup'));
  if (results.length === 0) return { toolCalls: [{ name, namespace, arguments: { key: 'pin' } }] };
  if (results.length > 1) return finish(tools);
  return { toolCalls: [shellCall(tools, `echo ${/pin-\d+/.exec(results[0].text)} > pin`)] };
}

export const SKILL_TASK = {
  'task.toml': `${OFFLINE}skills_dir = "/skills"`,
  dockerfile: 'COPY skills /skills\nRUN chmod +x /skills/greet/run\n',
  'environment/skills/greet/SKILL.md':
    '---\nname: greet\ndescription: >\n  Writes the greeting,\n  as: it should be.\n---\nRun the script `run` beside this file.\n',
  'environment/skills/greet/run': '#!/bin/sh\necho ahoy > /app/greeting',
  'environment/skills/bare/SKILL.md': 'No header.',
  'solution/solve.sh': '#!/bin/sh\n/skills/greet/run',
  'tests/test.sh': rewards('[ "$(cat greeting)" = ahoy ]'),
};
