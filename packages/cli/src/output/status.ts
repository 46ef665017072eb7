import type { RunStatus, Status } from '@evalfarm/api';
import { raceHeadline } from '@evalfarm/api/format';
import type { FarmStatus, ImageTask } from '@evalfarm/shared';
import {
  formatBytes,
  formatCost,
  formatEta,
  formatSpend,
  formatWait,
  formatWorkerProblem,
  oneLine,
  targetName,
} from '@evalfarm/shared';
import { formatRunState } from '@evalfarm/shared/run-state';
import { tableWithHeader } from './text.ts';

const SHOWN_TRIALS = 12;

export function renderStatus(status: Status): string {
  const head = status.run === null ? ['There are no runs yet.'] : runSections(status);
  const farm =
    status.run === null || status.state === 'running' || status.workers.length > 0 ? farmSections(status) : [];
  return [...head, ...farm].filter(Boolean).join('\n\n');
}

function runSections(status: RunStatus): string[] {
  const { run, state, running, waits, budgetUsd, targets } = status;
  const facts = [
    `${progressOf(status)} done`,
    `${running} running`,
    `cost ${formatSpend(status)}${budgetUsd === null ? '' : ` of ${formatCost(budgetUsd)}`}`,
    ...(state === 'running'
      ? [`${status.trialsPerMinute.toFixed(1)} trials a minute`, `ETA ${formatEta(status.etaMs)}`]
      : []),
  ];
  const race = status.race ? [raceHeadline(status.race, oneLine)] : [];
  const rows = targets.map((one) => [
    targetName(one),
    progressOf(one),
    String(one.errors),
    formatCost(one.costUsd, one.knownCostUsd),
  ]);
  return [
    [`Run ${run} is ${formatRunState(status)}: ${facts.join(', ')}`, ...race, ...waits.map(formatWait)].join('\n'),
    tableWithHeader(['target', 'done', 'errors', 'cost'], rows),
    listRunningTrials(status),
  ];
}

/** A scheduler of release 0.1.0 lists none. */
function listRunningTrials({ run, runningTrials = [] }: RunStatus): string {
  if (runningTrials.length === 0) return '';
  const numbers = runningTrials.slice(0, SHOWN_TRIALS).join(', ') + (runningTrials.length > SHOWN_TRIALS ? ', …' : '');
  return `Running trials: ${numbers}. To watch one: show ${run}.${runningTrials[0]} --follow`;
}

/** A trial that a stopping rule did not need is neither done nor to do. */
function progressOf({ total, pending, cancelled, unneeded = 0 }: RunStatus | RunStatus['targets'][number]): string {
  return `${total - pending - cancelled}/${total - unneeded}`;
}

function farmSections({ workers, queues }: FarmStatus): string[] {
  const queueRows = queues
    .filter(({ waiting, running }) => waiting + running > 0)
    .map(({ model, waiting, running }) => [oneLine(model ?? '(no model)'), String(waiting), String(running)]);
  const workerRows = workers.map(({ id, state, running, slots, ...worker }) => [
    oneLine(id),
    state,
    String(running),
    String(slots),
    oneLine(formatWorkerProblem(worker)),
  ]);
  const imageRows = workers.flatMap(({ id, imageTasks = [] }) =>
    imageTasks.map((task) => [oneLine(task.image), oneLine(id), describeImageTask(task)]),
  );
  return [
    queueRows.length > 0 ? tableWithHeader(['queue', 'waiting', 'running'], queueRows) : '',
    workers.length > 0
      ? tableWithHeader(['worker', 'state', 'running', 'slots', ''], workerRows)
      : 'No worker has joined.',
    imageRows.length > 0 ? tableWithHeader(['image', 'worker', ''], imageRows) : '',
  ];
}

function describeImageTask({ action, bytes = 0, totalBytes, lastFailure }: ImageTask): string {
  if (lastFailure) return `${action} again, after: ${oneLine(lastFailure)}`;
  return totalBytes ? `${action}, ${formatBytes(bytes)} of ${formatBytes(totalBytes)}` : action;
}
