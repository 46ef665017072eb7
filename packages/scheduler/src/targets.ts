import { statSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import {
  type AgentSpec,
  type BlobSet,
  CONFIG_FILE,
  type Config,
  type Price,
  UserError,
  unknownName,
} from '@evalfarm/shared';
import { readFolder, storeFiles } from './suites/files.ts';
import { REFERENCE } from './suites/solutions.ts';

export interface Target {
  agent: string;
  model: string | null;
  spec: AgentSpec;
  price?: Price;
}

const DEFAULT_AGENT = 'builtin';
const SOLUTION_PREFIX = 'solution:';
const FIXED_AGENTS = new Map<string, AgentSpec>([
  [DEFAULT_AGENT, { kind: 'builtin' }],
  [REFERENCE, { kind: 'solution', name: REFERENCE }],
  ['nop', { kind: 'nop' }],
]);

export function solutionAgent(name: string): string {
  return name === REFERENCE ? name : SOLUTION_PREFIX + name;
}

/** Agents × models. The agents that call no model appear once. */
export async function resolveTargets(
  agents: string[],
  models: string[],
  config: Config,
  blobs: BlobSet,
): Promise<Target[]> {
  const targets: Target[] = [];
  for (const agent of new Set(agents.length > 0 ? agents : [DEFAULT_AGENT])) {
    const spec = await resolveAgent(agent, config, blobs);
    if (spec.kind === 'builtin' && models.length === 0) {
      throw new UserError(
        `The agent ${agent} needs a model. Add -m provider/name, or try -a reference, which needs none.`,
      );
    }
    if (spec.kind === 'solution' || spec.kind === 'nop' || models.length === 0)
      targets.push({ agent, model: null, spec });
    else
      for (const model of new Set(models)) targets.push({ agent, model, spec, price: config.models.get(model)?.price });
  }
  return targets;
}

async function resolveAgent(name: string, config: Config, blobs: BlobSet): Promise<AgentSpec> {
  const fixed = FIXED_AGENTS.get(name);
  const own = config.agents.get(name);
  const place = `${CONFIG_FILE}: agents.${name}`;
  if (fixed && own) throw new UserError(`${place}: this name belongs to an agent of evalfarm's. Choose another.`);
  if (fixed) return fixed;
  if (name.startsWith(SOLUTION_PREFIX)) return { kind: 'solution', name: name.slice(SOLUTION_PREFIX.length) };
  if (!own) {
    const known = [...FIXED_AGENTS.keys(), `${SOLUTION_PREFIX}<name>`, ...config.agents.keys()];
    throw unknownName('agent', name, known, `Add your own under "agents" in ${CONFIG_FILE}.`);
  }
  const { command, install } = own;
  if (own.files === undefined) return { kind: 'command', command, install };
  const path = resolve(config.folder, own.files);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new UserError(`${place}.files: there is no file or folder "${own.files}"`);
  // A .env beside an agent holds keys, and no key may enter a container.
  const files = stats.isDirectory()
    ? readFolder(path, (file) => !/(^|\/)(\.env(\..*)?$|\.(git|venv|evalfarm)\/)/.test(file))
    : readFolder(dirname(path), (file) => file === basename(path));
  return { kind: 'command', command, install, files: await storeFiles(files, blobs, place) };
}
