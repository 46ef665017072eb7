import { hasRun, type Run, type RunWriter, type Steps, type Store, specOf, trialsOf } from '@evalfarm/results';
import type { PlannedTest, PlanOutline } from '@evalfarm/shared';
import {
  type AttemptResult,
  collectionOf,
  definitionOf,
  type Origin,
  type RegradeSource,
  regradeSourceSchema,
  stoppedBy,
  type TestSpec,
  UserError,
  whyNeverRegradable,
  workspaceBlobs,
} from '@evalfarm/shared';

export const TEST_NOT_LOADED = 'it is not among the tests that were loaded';

export interface Regrade {
  run: Run;
  leftOut: { test: string; reason: string }[];
  /** How many trials were pending or cancelled, and so have no work to grade. */
  unfinished: number;
}

export function assertWorkspacesKept({ id, origin }: Run): void {
  if (origin.importedFrom)
    throw new UserError(`Run ${id} was imported, without its workspaces, so it cannot be regraded.`);
}

export function regradeOrigin(old: Run, { origin }: Pick<PlanOutline, 'origin'>): Origin {
  const { validation, cannotRun } = old.origin;
  const { suites, startedBy, command, commits } = origin ?? {};
  return {
    suites,
    startedBy,
    command,
    commits,
    regradeOf: old.id,
    validation,
    cannotRun,
    stoppedBy: stoppedBy(old.origin),
  };
}

/**
 * Writes a new run that grades the snapshots of `old` with the current tests, whose blobs must be in the store.
 * The new run's targets have no model, so its jobs can call no model but a judge.
 */
export function* writeRegrade(
  store: Store,
  writer: RunWriter,
  old: Run,
  now: Pick<PlanOutline, 'tests'>,
): Steps<Omit<Regrade, 'run'> & { id: string }> {
  for (const target of old.targets) writer.addTarget({ ...target, modelSpec: null });

  const byName = new Map(now.tests.map((test) => [test.name, test]));
  const leftOut: Regrade['leftOut'] = [];
  const addTest = (before: PlannedTest): number | undefined => {
    const test = byName.get(before.name);
    const reason = test ? whyNotRegradable(store, before, test) : TEST_NOT_LOADED;
    if (reason || !test) return void leftOut.push({ test: before.name, reason: String(reason) });
    // These three limit only the agent, whose work is done, so they keep their old values.
    // The other limits also apply to grading, and so come from the current test.
    const { timeoutMs, maxTurns, maxCostUsd } = before.limits;
    return writer.addTest({ ...test, limits: { ...test.limits, timeoutMs, maxTurns, maxCostUsd } });
  };
  const positions: (number | undefined)[] = [];
  for (const before of old.tests) {
    positions.push(addTest(before));
    yield;
  }

  let unfinished = 0;
  for (const trial of trialsOf(store, old.id)) {
    yield;
    const position = positions[trial.test];
    if (position === undefined) continue;
    const source = trial.result && toRegradeSource(trial.result);
    if (!source) {
      if (!trial.unneeded) unfinished++;
      continue;
    }
    writer.addBlobs([...workspaceBlobs(source), ...(source.trace ? [source.trace] : [])]);
    writer.addRegradeTrial(position, trial, source);
  }
  if (!hasRun(store, old.id)) throw new UserError(`Run ${old.id} was removed while its regrade was stored.`);
  if (writer.trials === 0) {
    const reasons = leftOut
      .toSorted((a, b) => Number(a.reason === TEST_NOT_LOADED) - Number(b.reason === TEST_NOT_LOADED))
      .slice(0, 10)
      .map(({ test, reason }) => `\n  ${test}: ${reason}`);
    throw new UserError(`Nothing in run ${old.id} can be regraded.${reasons.join('')}`);
  }
  return { id: writer.id, leftOut, unfinished };
}

function whyNotRegradable(store: Store, before: PlannedTest, now: PlannedTest): string | undefined {
  const [oldSpec, newSpec] = [specOf(store, before), specOf(store, now)] as [TestSpec, TestSpec];
  const never =
    whyNeverRegradable(oldSpec) ?? (newSpec.grading === 'in-place' ? whyNeverRegradable(newSpec) : undefined);
  if (never) return never;
  if (oldSpec.steps.map(({ prompt }) => prompt).join('\0') !== newSpec.steps.map(({ prompt }) => prompt).join('\0'))
    return 'its prompt changed';
  if (JSON.stringify(oldSpec.steps.map(collectionOf)) !== JSON.stringify(newSpec.steps.map(collectionOf)))
    return 'its artifacts or its collect commands changed';
  if (definitionOf(oldSpec).task !== definitionOf(newSpec).task) return 'its starting files or its environment changed';
  return undefined;
}

export function toRegradeSource({ outcome, ...result }: AttemptResult): RegradeSource | undefined {
  if (outcome.status === 'cut-off') return undefined;
  const past =
    outcome.status === 'scored' ? { ended: outcome.ended } : { kind: outcome.kind, message: outcome.message };
  return regradeSourceSchema.parse({ ...result, past });
}
