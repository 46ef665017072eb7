import { commonProtocol, modelSpecOf, providerOfModel } from '@evalfarm/models';
import {
  type BlobSet,
  type Config,
  type Env,
  type ModelSpec,
  modelLabel,
  runsInWorker,
  type Target,
  UserError,
} from '@evalfarm/shared';
import { DEFAULT_AGENT, type ResolvedAgent, resolveAgent } from './agents.ts';

/** Which agents run with which models: every one of `agents` with every one of `models`, or else `targets`. */
export interface TargetChoice {
  models?: string[];
  agents?: string[];
  /** The exact pairs. The default agent is "builtin", and one that calls no model needs none. */
  targets?: { agent?: string; model?: string | null }[];
}

export function pairsOf(targets: NonNullable<TargetChoice['targets']>): { agent: string; model: string | null }[] {
  return targets.map(({ agent = DEFAULT_AGENT, model = null }) => ({ agent, model }));
}

/**
 * Each target appears once. An agent and a model that share no protocol are left out of a product, and refused as an
 * exact pair.
 */
export async function resolveTargets(
  choice: TargetChoice,
  config: Config,
  env: Env,
  blobs: BlobSet,
): Promise<{ targets: Target[]; notices: string[] }> {
  const pairs = pairsOf(choice.targets ?? productOf(choice)).map(({ agent, model }) => ({
    agent,
    modelSpec: model === null ? null : modelSpecOf(model, config),
  }));
  const agents = new Map<string, ResolvedAgent>();
  const targets = new Map<string, Target>();
  const notices = new Set<string>();
  for (const { agent, modelSpec } of pairs) {
    const resolved = agents.get(agent) ?? (await resolveAgent(agent, config, blobs));
    agents.set(agent, resolved);
    const target = pair(agent, resolved, modelSpec, config, env);
    if (!('mismatch' in target)) targets.set(JSON.stringify([agent, target.model]), target);
    else if (choice.targets) throw new UserError(`${agent} cannot run with ${target.model}: ${target.mismatch}.`);
    else notices.add(`${agent} with ${target.model} is left out: ${target.mismatch}.`);
  }
  if (targets.size === 0)
    throw new UserError(`${[...notices].join('\n')}\nNothing is left to run. Choose another agent or model.`);
  return { targets: [...targets.values()], notices: [...notices] };
}

function productOf({ agents = [], models = [] }: TargetChoice): NonNullable<TargetChoice['targets']> {
  return (agents.length > 0 ? agents : [DEFAULT_AGENT]).flatMap((agent) =>
    (models.length > 0 ? models : [null]).map((model) => ({ agent, model })),
  );
}

function pair(
  agent: string,
  { spec, forms }: ResolvedAgent,
  modelSpec: ModelSpec | null,
  config: Config,
  env: Env,
): Target | { model: string; mismatch: string } {
  const preferred = spec.kind === 'command' ? spec.protocols : undefined;
  const protocols = forms.size > 0 ? [...forms.keys()] : preferred;
  if ((runsInWorker(spec) || protocols) && !modelSpec)
    throw new UserError(
      `The agent ${agent} needs a model. Add -m provider/name, or try -a reference, which needs none.`,
    );
  if (spec.kind === 'solution' || spec.kind === 'nop' || !modelSpec)
    return { agent, model: null, spec, modelSpec: null };
  const model = modelLabel(modelSpec.id, modelSpec.settings);
  const provider = providerOfModel(modelSpec.id, config, env);
  // An agent with no preference of its own gets the provider's first choice, which is its native protocol.
  const protocol = commonProtocol(
    provider,
    preferred ?? provider.protocols.filter((one) => protocols?.includes(one) ?? true),
  );
  if (protocol) return { agent, model, spec: forms.get(protocol)?.(provider.name) ?? spec, modelSpec };
  return {
    model,
    mismatch: `the agent speaks ${protocols?.join(' and ')}, and ${provider.name} ${provider.protocols.join(' and ')}`,
  };
}
