import {
  type AgentSpec,
  type BlobSet,
  CONFIG_FILE,
  type Config,
  commonProtocol,
  type Env,
  type ModelSpec,
  modelLabel,
  NO_USAGE,
  parseModelLabel,
  pricerFor,
  resolveProvider,
  splitModel,
  UserError,
} from '@evalfarm/shared';
import { DEFAULT_AGENT, resolveAgent } from './agents.ts';

export interface Target {
  agent: string;
  /** With its settings, as in provider/name?temperature=0. */
  model: string | null;
  spec: AgentSpec;
  modelSpec: ModelSpec | null;
}

/** Agents × models, less the pairs that share no protocol. The agents that call no model appear once. */
export async function resolveTargets(
  { agents, models }: { agents: string[]; models: string[] },
  config: Config,
  env: Env,
  blobs: BlobSet,
): Promise<{ targets: Target[]; notices: string[] }> {
  const modelSpecs = new Map(
    models.map((label) => modelSpecOf(label, config)).map((one) => [modelLabel(one.id, one.settings), one]),
  );
  const targets: Target[] = [];
  const notices: string[] = [];
  for (const agent of new Set(agents.length > 0 ? agents : [DEFAULT_AGENT])) {
    const spec = await resolveAgent(agent, config, blobs);
    const protocols = spec.kind === 'command' ? spec.protocols : undefined;
    if ((spec.kind === 'builtin' || protocols) && modelSpecs.size === 0) {
      throw new UserError(
        `The agent ${agent} needs a model. Add -m provider/name, or try -a reference, which needs none.`,
      );
    }
    if (spec.kind === 'solution' || spec.kind === 'nop' || modelSpecs.size === 0) {
      targets.push({ agent, model: null, spec, modelSpec: null });
      continue;
    }
    for (const [model, modelSpec] of modelSpecs) {
      const provider = resolveProvider(splitModel(modelSpec.id).provider, config, env);
      if (commonProtocol(provider, protocols)) targets.push({ agent, model, spec, modelSpec });
      else
        notices.push(
          `${agent} with ${model} is left out: the agent speaks ${protocols?.join(' and ')}, and ${provider.name} ${provider.protocols.join(' and ')}.`,
        );
    }
  }
  if (targets.length === 0)
    throw new UserError(`${notices.join('\n')}\nNothing is left to run. Choose another agent or model.`);
  return { targets, notices };
}

export function modelSpecOf(label: string, config: Config): ModelSpec {
  const { id, settings } = parseModelLabel(label);
  const { provider, name } = splitModel(id);
  const own = config.models.get(id);
  const sideModels = (own?.sideModels ?? []).map((side) =>
    side.startsWith(`${provider}/`) ? side.slice(provider.length + 1) : side,
  );
  const prices = [name, ...sideModels].flatMap((one) => {
    const price = config.models.get(`${provider}/${one}`)?.price;
    return price ? [[one, price]] : [];
  });
  return { id, settings: { ...own?.settings, ...settings }, sideModels, prices: Object.fromEntries(prices) };
}

/** A limit in dollars cannot be kept where calls have no price. `limit` names it for the message. */
export async function demandPrices(targets: Target[], limit: string): Promise<void> {
  for (const model of targets.flatMap(({ modelSpec }) => modelSpec ?? [])) {
    const { provider, name } = splitModel(model.id);
    const price = await pricerFor(model);
    const unknown = [name, ...model.sideModels].find((one) => price(one, NO_USAGE) === null);
    if (unknown) {
      throw new UserError(
        `${limit} needs prices, and that of ${provider}/${unknown} is unknown. Add to ${CONFIG_FILE}, in USD per million tokens:\n` +
          `  models:\n    ${provider}/${unknown}: { price: { input: 3, output: 15 } }`,
      );
    }
  }
}
