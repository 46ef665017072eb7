import { type ProtocolName, UserError, type WrittenAdapter } from '@evalfarm/shared';

type Fields = Partial<Omit<WrittenAdapter, 'byProtocol'>> & { instructionsFile?: string };

/** The protocols that an adapter has a form of its own for. Its `protocols`, if it has any, narrow them. */
export function protocolsWithForms(layers: Partial<WrittenAdapter>[]): ProtocolName[] {
  const withForms = [...new Set(layers.flatMap(({ byProtocol = {} }) => Object.keys(byProtocol) as ProtocolName[]))];
  if (withForms.length === 0) return [];
  return layers.findLast(({ protocols }) => protocols)?.protocols ?? withForms;
}

/**
 * Joins a shipped adapter, the config's entry for it, and the variants on top. A later layer replaces a variable or a file
 * as a whole.
 */
export function joinLayers(layers: Partial<WrittenAdapter>[], protocol?: ProtocolName, provider = ''): Fields {
  const forms = layers.map(({ byProtocol, ...common }) => {
    const { byProvider = {}, ...form } = (protocol && byProtocol?.[protocol]) ?? {};
    return [common, form, new Map(Object.entries(byProvider)).get(provider) ?? {}].reduce<unknown>(
      mergeDeeply,
      {},
    ) as Fields;
  });
  const { withInstructions, ...joined }: Fields = Object.assign({}, ...forms, {
    env: Object.assign({}, ...forms.map(({ env }) => env)),
    home: Object.assign({}, ...forms.map(({ home }) => home)),
  });
  if (!joined.instructions) return joined;
  const { file, ...form } = withInstructions ?? {};
  return mergeDeeply(joined, file ? { ...form, instructionsFile: file } : form) as Fields;
}

/** Throws if the layers have instructions that would not reach the agent. */
export function assertTakesInstructions(layers: Partial<WrittenAdapter>[], place: string): void {
  if (!layers.some(({ instructions }) => instructions)) return;
  const at = layers.findLastIndex(({ withInstructions }) => withInstructions);
  const form = layers[at]?.withInstructions;
  if (!form) {
    const { command, env, home } = joinLayers(layers);
    if (JSON.stringify([command, env, home]).includes('EVALFARM_INSTRUCTIONS')) return;
    throw new UserError(
      `${place}: this agent has no way to take instructions. Have its command read $EVALFARM_INSTRUCTIONS, and say so with "withInstructions: {}".`,
    );
  }
  const setsCommand = ({ command, resume }: { command?: string; resume?: string }): boolean =>
    Boolean(command ?? resume);
  const byProtocol = layers.flatMap(({ byProtocol = {} }) => Object.values(byProtocol));
  const others = [
    ...layers.slice(at + 1),
    ...byProtocol.flatMap((one) => [one, ...Object.values(one.byProvider ?? {})]),
  ];
  if (setsCommand(form) && others.some(setsCommand))
    throw new UserError(
      `${place}: the command in "withInstructions" would take the place of the one that is given for this agent. Pass $EVALFARM_INSTRUCTIONS in that one, and add "withInstructions: {}" beside it.`,
    );
}

function mergeDeeply(base: unknown, added: unknown): unknown {
  if (!isMap(base) || !isMap(added)) return added;
  const merged = Object.entries(added).map(([key, value]) => [key, mergeDeeply(base[key], value)]);
  return { ...base, ...Object.fromEntries(merged) };
}

function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
