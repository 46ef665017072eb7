// When one trial may run again by itself, and what that does to its run.
import {
  countOtherUnfinished,
  findTrial,
  type Run,
  regradesOfTrial,
  reopenTrial,
  restartStoppingRule,
  type Store,
  type StoredTrial,
  spentUsd,
} from '@evalfarm/results';
import { formatUsd, judgeOf, plural, shortList, UserError } from '@evalfarm/shared';

export interface RerunRequest {
  /** The trial's whole id. */
  trial: string;
  /** A new budget for the whole run, in USD. */
  budget?: number;
  /** A process schedules the run already, so its other trials run anyway. */
  isRunGoingOn: boolean;
}

export function assertMayRerun(store: Store, run: Run, request: RerunRequest): void {
  const trial = findTrial(store, request.trial);
  const reason = whyNot(store, run, trial, request);
  if (reason) throw new UserError(`Trial ${trial.id} cannot be rerun: ${reason}`);
}

/** The caller provides the transaction. */
export function rerunTrial(store: Store, run: Run, request: RerunRequest): void {
  assertMayRerun(store, run, request);
  const trial = findTrial(store, request.trial);
  // The rule went on without this trial's score, which may change what it decides.
  if (run.origin.stopping && trial.status !== 'pending') restartStoppingRule(store, run.id);
  reopenTrial(store, trial, request.budget);
}

function whyNot(
  store: Store,
  run: Run,
  trial: StoredTrial,
  { budget, isRunGoingOn }: RerunRequest,
): string | undefined {
  const { importedFrom, stopping } = run.origin;
  if (importedFrom) return 'its run was imported, without its tests.';
  if (trial.overrides)
    return `its verdict is overridden. Undo that first, with "evalfarm override ${trial.id} --undo".`;
  const regrades = regradesOfTrial(store, trial.id);
  if (regrades.length > 0)
    return `its work was regraded as ${shortList(regrades)}, and a regrade's score stands for the sweep. Rerun that trial to grade the work again, or delete its run first.`;
  if (stopping && trial.status === 'scored')
    return "its run's stopping rule has used its score, and replacing chosen scores would bias what the rule decides. Start a new run for its test, with --test.";
  if (trial.status === 'cancelled' && trial.unneeded)
    return "its run's stopping rule does not need it. To run such trials, run the sweep again with --reuse and without the rule.";

  const others = countOtherUnfinished(store, trial);
  if (others.pending > 0 && !isRunGoingOn)
    return `its run was stopped with ${plural(others.pending, 'other trial')} pending, which would run too. Finish the run with "resume", or "cancel" it first.`;
  if (others.cancelled > 0 && stopping)
    return 'its run was cancelled, and the stopping rule takes the trials in their order. Finish the run with "resume".';

  const limit = budget ?? run.budgetUsd;
  if (limit === null || !(run.targets[trial.target]?.modelSpec ?? judgeOf(run))) return undefined;
  const spent = spentUsd(store, run.id);
  return spent >= limit
    ? `its run has spent ${formatUsd(spent)} of a budget of ${formatUsd(limit)}. Give a higher --budget.`
    : undefined;
}
