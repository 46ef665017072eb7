// What to do about a run that has errors or is unfinished. The terminal, Markdown and the dashboard all print these.
import { formatCost, plural, totalCost } from '@evalfarm/shared';
import type { RunTotals } from '../store/run-totals.ts';
import type { Run } from '../store/runs.ts';
import type { Problem } from './problems.ts';
import { unfinished } from './tally.ts';
import { isUnjudged } from './test-faults.ts';

/** A sentence that leads up to a command, or to a list of tests. */
export interface NextStep {
  text: string;
  command?: string;
  tests?: string[];
}

/** Gives a command for a run, with the flags that say where the run is. */
export type CommandFor = (name: 'resume' | 'regrade' | 'status', run: string) => string;

/** How far a run has got. */
export interface RunProgress
  extends Pick<RunTotals, 'pending' | 'cancelled' | 'unneeded' | 'costUsd' | 'judgeCostUsd'> {
  run: string;
  budgetUsd: number | null;
}

const ABOUT_NAME_OR_SETTING = /Check the model's name|the model (answers only without|rejects the setting)/;
const KEY_VARIABLE = /\(the key is from (\w+)\)/;

const plainCommand: CommandFor = (name, run) => `evalfarm ${name} ${run}`;

/** A cost that is unknown counts as the whole budget. */
export function isBudgetSpent({
  budgetUsd,
  ...costs
}: Pick<RunProgress, 'budgetUsd' | 'costUsd' | 'judgeCostUsd'>): boolean {
  return budgetUsd !== null && (totalCost(costs) ?? budgetUsd) >= budgetUsd - 1e-9;
}

function resumeCommand(progress: RunProgress, commandFor: CommandFor, flags = ''): string {
  return commandFor('resume', progress.run) + flags + (isBudgetSpent(progress) ? ' --budget <a higher total>' : '');
}

/** Undefined for a run that has nothing left to do. */
export function finishStep(progress: RunProgress, isRunning: boolean, commandFor = plainCommand): NextStep | undefined {
  if (unfinished(progress) === 0) return undefined;
  const left = `${plural(unfinished(progress), 'trial')} ${progress.pending > 0 ? 'to go' : 'cancelled'}`;
  if (isRunning)
    return {
      text: `The run is going on, with ${left}. To see how it goes:`,
      command: commandFor('status', progress.run),
    };
  const cause = isBudgetSpent(progress) ? `The budget of ${formatCost(progress.budgetUsd)} is spent, with ` : '';
  return { text: `${cause}${left}. To finish:`, command: resumeCommand(progress, commandFor) };
}

/** How to get a score for each kind of error. */
export function errorSteps(
  { id, origin }: Run,
  progress: RunProgress,
  problems: Problem[][],
  commandFor = plainCommand,
): NextStep[] {
  if (origin.importedFrom) return [];
  const all = problems.flat().filter(({ kind }) => kind === 'error');
  // A regrade runs no agent, so its errors of this kind are the original run's.
  const errors = all.filter(({ name }) => name !== 'provider' || !origin.regradeOf);
  const broken = errors.filter((error) => error.name === 'check' && !isUnjudged(error));
  const unjudged = errors.filter((error) => isUnjudged(error) && error.brokenTest?.canRegrade !== false);
  const toRunAgain = new Set(
    broken.flatMap(({ brokenTest }) => (brokenTest?.canRegrade === false ? brokenTest.name : [])),
  );
  const keys = new Set(all.flatMap(({ reason }) => KEY_VARIABLE.exec(reason ?? '')?.[1] ?? []));
  return [
    keys.size > 0 && {
      text: `A provider rejected its key. First mend ${[...keys].join(' and ')}, wherever the workers run.`,
    },
    all.some(({ reason }) => ABOUT_NAME_OR_SETTING.test(reason ?? '')) && {
      text: 'A run keeps the names and settings of its models and its judge. If one is wrong, start a new run.',
    },
    errors.length < all.length && {
      text: 'A regrade cannot mend errors of kind provider. To retry them in the original run:',
      command: `${commandFor('resume', origin.regradeOf ?? id)} --retry-errors`,
    },
    unjudged.length > 0 && {
      text: 'To judge the stored work without running the agents again (add --judge to try another model):',
      command: commandFor('regrade', id),
    },
    errors.length > broken.length + unjudged.length && {
      text:
        broken.length > 0
          ? 'To retry all the errors, which helps only those that are not of kind check:'
          : 'To retry the errors:',
      command: resumeCommand(progress, commandFor, ' --retry-errors'),
    },
    broken.some(({ brokenTest }) => brokenTest?.canRegrade !== false) && {
      text: 'Retrying does not mend a broken test. Fix it, and grade the stored work again, which runs no agent:',
      command: commandFor('regrade', id),
    },
    toRunAgain.size > 0 && {
      text: 'These broken tests cannot be regraded. Fix them, and start a new run of them with --test:',
      tests: [...toRunAgain],
    },
  ].filter((step) => step !== false);
}
