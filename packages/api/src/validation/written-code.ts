// The code that a reference wrote, from the snapshots of its trial. That covers files, edits, patches and scripts alike.
import { type Store, storedWorkspace } from '@evalfarm/results';
import { type Action, type AttemptResult, MiB, type PlannedTest, type TestSpec } from '@evalfarm/shared';
import { type LayerEntry, mergeLayers, readContents, readLayer } from '@evalfarm/shared/layers';
import { isGeneratedFile, textOf } from '@evalfarm/shared/workspace';
import type { FileVersion, ReferenceFile } from '@evalfarm/suites/mutation';

type Workspace = NonNullable<Awaited<ReturnType<typeof storedWorkspace>>>;

const MAX_FILE_BYTES = MiB;
/** A fault in a test is none in the program. */
const TEST_FILE = /(^|\/)((tests?|__tests__)\/|(test_[^/]*|[^/]*_test|conftest)\.py$)|\.(test|spec)\.\w+$/;

/** Returns a string that says why, if the files cannot be known. */
export async function writtenCode(
  store: Store,
  stored: PlannedTest,
  { steps }: TestSpec,
  { actions, result }: { actions: Action[]; result: AttemptResult },
): Promise<ReferenceFile[] | string> {
  const workspaces: Workspace[] = [];
  for (const step of steps.keys()) {
    const workspace = await storedWorkspace(store, stored, result, step + 1);
    if (!workspace) return "the reference's trial left no snapshot";
    if (!workspace.knowsStart) return 'the files that the reference starts with are not in the store';
    workspaces.push(workspace);
  }
  const paths = [...new Set(workspaces.flatMap(writtenPaths))];
  const entries = workspaces.flatMap(({ before, after }) =>
    paths.flatMap((path) => [before.get(path), after.get(path)]),
  );
  const contentOf = await readContents(entries.filter(isSmallFile));
  const read = (entry: LayerEntry | undefined): string | undefined => {
    const bytes = entry && contentOf(entry);
    return bytes && textOf({ bytes });
  };

  const files = paths.map((path): ReferenceFile => ({ path, versions: [] }));
  for (const [step, { before, after }] of workspaces.entries()) {
    const action = actions[step] ?? {};
    const [copied, hidden] = [await filesOf(store, [action]), await filesOf(store, steps[step]?.reveal ?? [])];
    const versionOf = (path: string): FileVersion | undefined => {
      const text = read(after.get(path));
      if (text === undefined || hidden.has(path)) return undefined;
      const isFromScript = Boolean(action.run) && copied.get(path)?.gitId !== after.get(path)?.gitId;
      return { text, given: read(before.get(path)) ?? '', isFromScript };
    };
    for (const { path, versions } of files) versions.push(versionOf(path));
  }
  return files;
}

function isSmallFile(entry: LayerEntry | undefined): entry is LayerEntry {
  return entry?.type === 'file' && entry.size <= MAX_FILE_BYTES;
}

function writtenPaths({ before, after }: Workspace): string[] {
  // A file that was only moved or copied is not the reference's work either.
  const given = new Set([...before.values()].map(({ gitId }) => gitId));
  return [...after]
    .filter(
      ([path, entry]) =>
        isSmallFile(entry) && !given.has(entry.gitId) && (!before.has(path) || isSmallFile(before.get(path))),
    )
    .map(([path]) => path)
    .filter((path) => !isGeneratedFile(path) && !TEST_FILE.test(path))
    .sort();
}

/** What the actions copy into the workspace. */
async function filesOf(store: Store, actions: Action[]): Promise<Map<string, LayerEntry>> {
  const archives = actions.flatMap(({ files, folder }) => (files && folder === undefined && store.blob(files)) || []);
  return mergeLayers(await Promise.all(archives.map((archive) => readLayer(archive))));
}
