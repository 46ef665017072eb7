import { DEFAULT_STORE } from '@evalfarm/api/defaults';
import { shellQuote } from '@evalfarm/shared/text';

/** The options of an API function, as a command gets them from its flags. */
export type Flags<Options> = Options & { json?: boolean; store: string };

/** The flags whose API option has a different name. Every other flag has the same name in the API. */
const API_NAMES: Record<string, string> = {
  model: 'models',
  agent: 'agents',
  test: 'tests',
  tag: 'tags',
  target: 'targetNames',
  label: 'labels',
  suite: 'suites',
  maxIter: 'maxIterations',
  installFile: 'installFiles',
  cwd: 'project',
};

export function toApiOptions(flags: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(flags).map(([name, value]) => {
      // generate-eval takes one model, and not a list.
      const isSingleModel = name === 'model' && typeof value === 'string';
      return [isSingleModel ? name : (API_NAMES[name] ?? name), value];
    }),
  );
}

/** The flag with which another command finds the same results. False if it needs none. */
export function sourceFlag({ server, store }: Flags<{ server?: string }>): string | false {
  return server ? `--server ${shellQuote(server)}` : store !== DEFAULT_STORE && `--store ${shellQuote(store)}`;
}
