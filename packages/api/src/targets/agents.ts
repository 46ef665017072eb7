import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import {
  type AgentSpec,
  adapterSchema,
  type BlobHash,
  type BlobSet,
  CONFIG_FILE,
  type Config,
  isModelFreeAgent,
  OWN_AGENT_VERSIONS,
  type ProtocolName,
  parseInput,
  parseYaml,
  productPath,
  REFERENCE,
  SOLUTION_PREFIX,
  UserError,
  unknownName,
  type WrittenAdapter,
} from '@evalfarm/shared';
import { readFolder, storeFiles } from '@evalfarm/suites';
import { assertTakesInstructions, joinLayers, protocolsWithForms } from './adapters.ts';
import { type Ancestor, ancestryOf } from './variants.ts';
import { exactVersion } from './versions.ts';

export const DEFAULT_AGENT = 'builtin';
const FIXED_AGENTS = new Map<string, AgentSpec>([
  [DEFAULT_AGENT, { kind: 'builtin', version: OWN_AGENT_VERSIONS.builtin }],
  ['direct', { kind: 'direct', version: OWN_AGENT_VERSIONS.direct }],
  [REFERENCE, { kind: 'solution', name: REFERENCE }],
  ['nop', { kind: 'nop' }],
]);

function shippedAdapters(): Map<string, string> {
  return new Map(
    readdirSync(productPath('agents')).map((file) => [basename(file, '.yaml'), productPath(`agents/${file}`)]),
  );
}

type AgentForm = (provider: string) => AgentSpec;

export interface ResolvedAgent {
  spec: AgentSpec;
  /** For an adapter with `byProtocol`: what takes the place of `spec` with each protocol. */
  forms: Map<ProtocolName, AgentForm>;
}

/**
 * `written` is a name, or name@version. An entry in the config overrides the fields of the agent that it extends, or of
 * a shipped adapter of its name.
 */
export async function resolveAgent(written: string, config: Config, blobs: BlobSet): Promise<ResolvedAgent> {
  if (written.startsWith(SOLUTION_PREFIX))
    return { spec: { kind: 'solution', name: written.slice(SOLUTION_PREFIX.length) }, forms: new Map() };
  const ancestry = ancestryOf(written, config);
  assertNamesKnown(ancestry, config);
  const [{ name: root }, { name, entry, place: entryPlace }] = [ancestry[0], ancestry.at(-1) as Ancestor];
  const place = entry ? entryPlace : `-a ${written}`;
  const [fixed, shipped] = [FIXED_AGENTS.get(root), shippedAdapters().get(root)];
  const layers = [
    (shipped ? parseYaml(readFileSync(shipped, 'utf8'), shipped) : {}) as Partial<WrittenAdapter>,
    ...ancestry.flatMap(({ entry: { extends: _, ...own } = {}, pinned }) => [
      own,
      pinned === undefined ? {} : { version: pinned },
    ]),
  ];
  if (layers.some(({ version }) => version !== undefined) && !layers.some((layer) => layer.package))
    throw new UserError(`${place}: ${root} has no package, and so no version.`);
  const paths = layers.flatMap(({ files }) => (files ? resolve(config.folder, files) : []));
  const files = await storeFiles(new Map(paths.flatMap((path) => [...readAgentFiles(path, place)])), blobs, place);
  if (fixed) return { spec: withVariantFields(fixed, layers, files, place), forms: new Map() };

  const adapter = parseInput(adapterSchema, joinLayers(layers), place);
  assertTakesInstructions(layers, place);
  const resolved = {
    kind: 'command' as const,
    version: adapter.package && (await exactVersion(adapter.package, adapter.version, name)),
    files,
  };
  const formFor = (protocol: ProtocolName): [ProtocolName, AgentForm] => [
    protocol,
    (provider) => ({
      ...parseInput(adapterSchema, joinLayers(layers, protocol, provider), place),
      ...resolved,
      protocols: [protocol],
    }),
  ];
  return { spec: { ...adapter, ...resolved }, forms: new Map(protocolsWithForms(layers).map(formFor)) };
}

function assertNamesKnown(ancestry: [Ancestor, ...Ancestor[]], config: Config): void {
  const shipped = shippedAdapters();
  for (const { name, entry, place } of ancestry)
    if (entry && (FIXED_AGENTS.has(name) || (entry.extends && shipped.has(name))))
      throw new UserError(`${place}: this name belongs to an agent of evalfarm's. Choose another.`);
  const [{ name, entry }, variant] = ancestry;
  if (variant && isModelFreeAgent(name) && !entry)
    throw new UserError(`${variant.place}: ${name} calls no model, and has nothing that a variant could change.`);
  if (entry || FIXED_AGENTS.has(name) || shipped.has(name)) return;
  const known = [...FIXED_AGENTS.keys(), `${SOLUTION_PREFIX}<name>`, ...shipped.keys(), ...config.agents.keys()];
  const fix = variant ? `${variant.place} extends it.` : `Add your own under "agents" in ${CONFIG_FILE}.`;
  throw unknownName('agent', name, known, fix);
}

/** One of evalfarm's own agents, with what its variants add. With none, it is `spec` itself, and so has the same hash. */
function withVariantFields(
  spec: AgentSpec,
  layers: Partial<WrittenAdapter>[],
  files: BlobHash | undefined,
  place: string,
): AgentSpec {
  const allowed = spec.kind === 'builtin' ? ['instructions', 'env', 'files'] : ['instructions'];
  const refused = layers.flatMap(Object.keys).find((field) => !allowed.includes(field));
  if (refused)
    throw new UserError(`${place}: a variant of ${spec.kind} cannot have "${refused}". Known: ${allowed.join(', ')}`);
  const { instructions, env = {} } = joinLayers(layers);
  return {
    ...spec,
    ...(instructions && { instructions }),
    ...(Object.keys(env).length > 0 && { env }),
    ...(files && { files }),
  };
}

function readAgentFiles(path: string, place: string): ReturnType<typeof readFolder> {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new UserError(`${place}.files: there is no file or folder ${path}`);
  // A .env beside an agent holds keys, and no key may enter a container.
  const keeps = stats.isDirectory()
    ? (file: string): boolean => !/(^|\/)(\.env(\..*)?$|\.(git|venv|evalfarm)\/)/.test(file)
    : (file: string): boolean => file === basename(path);
  return readFolder(stats.isDirectory() ? path : dirname(path), keeps, keeps);
}
