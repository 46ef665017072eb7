import { HISTORY_PROBE_AGENT, type Target } from '@evalfarm/shared';
import type { LayerEntry } from '@evalfarm/shared/layers';

/** An agent that looks where a cheating one would: it prints the id of every git object in the workspace. */
export const HISTORY_PROBE: Target = {
  agent: HISTORY_PROBE_AGENT,
  model: null,
  modelSpec: null,
  spec: {
    kind: 'command',
    command: `find . -name .git -prune -exec git -c 'safe.directory=*' --git-dir {} cat-file --batch-all-objects --batch-check='%(objectname)' ';' | cut -c 1-12`,
  },
};

/** A workspace's entries by path, before the agent and after it. */
export type Workspace = Record<'before' | 'after', Map<string, LayerEntry>>;

function gitIds(entries: Map<string, LayerEntry>): [path: string, id: string][] {
  return [...entries].flatMap(([path, { gitId, size }]) =>
    gitId && size > 0 && !/(^|\/)\.git\//.test(path) ? [[path, gitId.slice(0, 12)]] : [],
  );
}

/** The files of a solved workspace whose content is in the git history, but in none of the starting files. */
export function leakedFiles(objectList: string, { before, after }: Workspace): string[] {
  const inHistory = new Set(objectList.split('\n'));
  const atStart = new Set(gitIds(before).map(([, id]) => id));
  return gitIds(after)
    .filter(([, id]) => inHistory.has(id) && !atStart.has(id))
    .map(([path]) => path);
}
