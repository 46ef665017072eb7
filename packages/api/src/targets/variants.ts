// The entries under `agents`, from evalfarm.yaml and from a sweep, and which of them extends which.
import { isAbsolute, relative, resolve } from 'node:path';
import { type AgentEntry, agentEntriesSchema, CONFIG_FILE, type Config, parseInput, UserError } from '@evalfarm/shared';
import type * as z from 'zod';

/** As they are written, by name. */
export type AgentEntries = z.input<typeof agentEntriesSchema>;

/** One name on the way from a variant to the agent that it is built on. */
export interface Ancestor {
  name: string;
  /** The version in name@version. */
  pinned?: string;
  entry?: AgentEntry;
  /** Where the entry is, for messages. */
  place: string;
}

type SweepConfig = Config & {
  /** The names of the entries that came from the sweep. */
  variants?: string[];
};

/** Adds a sweep's own entries, whose paths start at `cwd`. Each takes the place of the config's entry of that name. */
export function withVariants(config: Config, variants: AgentEntries | undefined, cwd: string): SweepConfig {
  const placed = withFilesAt(variants ?? {}, (path) => relative(config.folder, resolve(cwd, path)) || '.');
  const added = Object.entries(parseInput(agentEntriesSchema, placed, 'variants'));
  return { ...config, agents: new Map([...config.agents, ...added]), variants: Object.keys(placed) };
}

export function withFilesAt(entries: AgentEntries, move: (path: string) => string): AgentEntries {
  return Object.fromEntries(
    Object.entries(entries).map(([name, entry]) => [
      name,
      entry.files && !isAbsolute(entry.files) ? { ...entry, files: move(entry.files) } : entry,
    ]),
  );
}

/** `written` is a name, or name@version. The agent that extends no other comes first, and `written` last. */
export function ancestryOf(written: string, { agents, variants }: SweepConfig): [Ancestor, ...Ancestor[]] {
  const ancestorOf = (text: string): Ancestor => {
    const [, name = '', pinned] = /^([^@]*)(?:@(.*))?$/s.exec(text) ?? [];
    const place = `${variants?.includes(name) ? 'The sweep' : CONFIG_FILE}: agents.${name}`;
    return { name, pinned, entry: agents.get(name), place };
  };
  const ancestry: [Ancestor, ...Ancestor[]] = [ancestorOf(written)];
  while (ancestry[0].entry?.extends !== undefined) {
    const parent = ancestorOf(ancestry[0].entry.extends);
    const isCycle = ancestry.some(({ name }) => name === parent.name);
    ancestry.unshift(parent);
    if (isCycle) {
      const names = ancestry.map(({ name }) => name).reverse();
      throw new UserError(`${parent.place}: an agent cannot extend itself, but ${names.join(' extends ')}.`);
    }
  }
  return ancestry;
}

/** The entries that define these agents, with paths that start at `cwd`. */
export function entriesBehind(agents: string[], config: Config, cwd: string): Map<string, AgentEntries[string]> {
  const ancestors = agents.flatMap((agent) => ancestryOf(agent, config));
  const entries = Object.fromEntries(ancestors.flatMap(({ name, entry }) => (entry ? [[name, entry]] : [])));
  return new Map(Object.entries(withFilesAt(entries, (path) => relative(cwd, resolve(config.folder, path)) || '.')));
}
