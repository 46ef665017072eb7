import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import {
  type Action,
  commandText,
  type FileSet,
  parseInput,
  REFERENCE,
  type TestSpec,
  UserError,
} from '@evalfarm/shared';
import type { Edit } from './authoring/types.ts';
import { inlineFiles, overlay, readFolder } from './files.ts';
import { type PatchAction, patchAction } from './patch-solution.ts';
import type { ActionInput, TestInput } from './schema.ts';

export interface SolutionStep {
  files: FileSet;
  run?: string;
  edits?: Edit[];
  /** The path of a patch, which comes before the files and the script. */
  patch?: string;
}

const SCRIPT_OR_PATCH = /\.(sh|patch|diff)$/;

/** A solution as the test defines it, before edits are applied. A single action is used for every step. */
type UnresolvedSolution = { name: string; right: boolean; actions: SolutionStep | SolutionStep[] };

/** Each solution of a test, from its definition and its `solutions` folder, with one action for each step. */
export async function loadSolutions(
  test: TestInput,
  starting: FileSet,
  folder: string | undefined,
  place: string,
): Promise<{ name: string; right: boolean; steps: SolutionStep[] }[]> {
  const written = inlineSolutions(test);
  for (const solution of folder ? folderSolutions(join(folder, 'solutions')) : [])
    written.push({ ...solution, actions: await applyPatches(solution.actions, test, starting) });
  const perStep = ({ actions }: UnresolvedSolution): SolutionStep[] =>
    test.steps.map((_, index) => (Array.isArray(actions) ? (actions[index] ?? { files: new Map() }) : actions));
  const reference = written.find(({ name }) => name === REFERENCE);

  return written.map((solution) => {
    const { name, right, actions } = solution;
    const here = `${place}: solution "${name}"`;
    if (written.some((other) => other !== solution && other.name === name))
      throw new UserError(`${here} is defined twice. Rename one.`);
    if (Array.isArray(actions) && actions.length > test.steps.length) {
      throw new UserError(`${here} has ${actions.length} steps, but the test has ${test.steps.length}.`);
    }
    const bases =
      reference && reference !== solution
        ? perStep(reference).map((base) => applyEdits(base, undefined, starting))
        : [];
    const steps = perStep(solution).map((action, index) => applyEdits(action, bases[index], starting));
    const unused = perStep(solution)
      .flatMap(({ edits = [] }) => edits)
      .find((edit) => !steps.some(({ applied }) => applied.includes(edit)));
    if (unused) {
      throw new UserError(
        `${here}: ${JSON.stringify(unused.from)} must stand exactly once in the reference's ${unused.file}, or in the starting file.`,
      );
    }
    return { name, right, steps };
  });
}

/** The reference's action in each step of a compiled test. */
export function referenceActions({ solutions, steps }: TestSpec): Action[] {
  const reference = solutions.find(({ name }) => name === REFERENCE);
  return steps.map((_, step) => reference?.steps[step] ?? {});
}

/** Turns each patch into files and a script. A step's patch applies to what the steps before it left. */
async function applyPatches(
  actions: UnresolvedSolution['actions'],
  test: TestInput,
  starting: FileSet,
): Promise<UnresolvedSolution['actions']> {
  if (![actions].flat().some(({ patch }) => patch)) return actions;
  // A patch applies only once, so the later steps get just the script that goes with it.
  const steps = Array.isArray(actions)
    ? actions
    : test.steps.map((_, index) => (index === 0 ? actions : { ...actions, patch: undefined }));
  const base = {
    files: starting,
    scripts: test.setup ? [test.setup] : [],
    hasOwnImage: Boolean(test.image ?? test.install),
  };
  const resolved: SolutionStep[] = [];
  for (const { patch, files, run } of steps) {
    const patched: PatchAction = patch ? await patchAction(patch, base) : { files: new Map(), deleted: [] };
    const step = {
      files: overlay(patched.files, files),
      run: [patched.run, run].filter(Boolean).join('\n') || undefined,
    };
    resolved.push(step);
    base.files = overlay(base.files, step.files);
    for (const path of patched.deleted) base.files.delete(path);
    if (step.run && (run || patched.deleted.length === 0)) base.scripts.push(step.run);
  }
  return resolved;
}

/** Resolves an action that has edits, by applying them to the reference's action (`base`) or to the starting files. */
function applyEdits(
  action: SolutionStep,
  base: SolutionStep | undefined,
  starting: FileSet,
): SolutionStep & { applied: Edit[] } {
  if (!action.edits) return { ...action, applied: [] };
  const files = overlay(base?.files ?? new Map(), action.files);
  const applied = action.edits.filter(({ file, from, to }) => {
    const path = posix.normalize(file);
    const entry = files.get(path) ?? starting.get(path);
    const parts = entry && 'bytes' in entry ? entry.bytes.toString().split(from) : [];
    if (parts.length === 2) files.set(path, { ...entry, bytes: Buffer.from(parts.join(to)) });
    return parts.length === 2;
  });
  return { files, run: action.run ?? base?.run, applied };
}

function inlineSolutions({ solutions: { reference, right = {}, wrong = {} } }: TestInput): UnresolvedSolution[] {
  const action = (input: ActionInput): SolutionStep =>
    typeof input === 'string'
      ? { files: new Map(), run: input || undefined }
      : { ...input, files: inlineFiles(input.files) };
  const list = (isRight: boolean, entries: [string, ActionInput | ActionInput[]][]): UnresolvedSolution[] =>
    entries.map(([name, input]) => ({
      name,
      right: isRight,
      actions: Array.isArray(input) ? input.map(action) : action(input),
    }));
  return [
    ...list(true, reference === undefined ? [] : [[REFERENCE, reference]]),
    ...list(true, Object.entries(right)),
    ...list(false, Object.entries(wrong)),
  ];
}

function folderSolutions(folder: string): UnresolvedSolution[] {
  return namesIn(folder).flatMap((name) => {
    if (name === REFERENCE) return [{ name, right: true, actions: readSolution(join(folder, name)) }];
    if (name !== 'right' && name !== 'wrong') {
      throw new UserError(
        `${join(folder, name)} has no meaning here. Known: reference.sh, reference.patch, reference/, right/ and wrong/.`,
      );
    }
    const kind = join(folder, name);
    return namesIn(kind).map((own) => ({ name: own, right: name === 'right', actions: readSolution(join(kind, own)) }));
  });
}

/** `name/`, `name.patch` and `name.sh` together are one solution. */
function namesIn(folder: string): string[] {
  const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  const names = entries
    .filter(({ name }) => !name.startsWith('.'))
    .map((entry) => {
      if (entry.isDirectory() || SCRIPT_OR_PATCH.test(entry.name)) return entry.name.replace(SCRIPT_OR_PATCH, '');
      throw new UserError(
        `${join(folder, entry.name)}: a solution is a .sh script, a .patch or .diff file, or a folder of files for the workspace.`,
      );
    });
  return [...new Set(names)].sort();
}

function readSolution(path: string): SolutionStep | SolutionStep[] {
  const numbers = (existsSync(path) ? readdirSync(path) : []).map((name) =>
    Number(/^step-(\d{1,3})$/.exec(name.replace(SCRIPT_OR_PATCH, ''))?.[1] ?? 0),
  );
  const lastStep = Math.max(0, ...numbers);
  return lastStep > 0
    ? Array.from({ length: lastStep }, (_, index) => readAction(join(path, `step-${index + 1}`)))
    : readAction(path);
}

function readAction(path: string): SolutionStep {
  const script = `${path}.sh`;
  // A shell would take Windows carriage returns as part of the command.
  const text = existsSync(script) ? new TextDecoder().decode(readFileSync(script)).replaceAll('\r\n', '\n') : '';
  const [patch, second] = [`${path}.patch`, `${path}.diff`].filter(existsSync);
  if (second) throw new UserError(`${patch} and ${second} are the same solution. Remove one.`);
  return { patch, files: readFolder(path), run: text.trim() ? parseInput(commandText, text, script) : undefined };
}
