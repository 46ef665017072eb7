import type { DryRun } from '@evalfarm/api';
import { formatCost, oneLine, plural, targetName, trialsToRun } from '@evalfarm/shared';
import { tableWithHeader } from './text.ts';

type Target = DryRun['targets'][number];

const RULE_FLAGS = { race: '--race', width: '--stop-at-width', 'adaptive-repeats': '--adaptive-repeats' };

export function renderDryRun({ tests, repeats, total, costUsd, targets, stopping }: DryRun): string {
  const reuses = targets.some(({ reuse }) => reuse);
  const rows = targets.map((target) => [
    targetName(target),
    String(target.trials),
    ...(target.reuse ? [target.reuse.reused, target.reuse.regraded, trialsToRun(target)].map(String) : []),
    formatCost(target.costUsd),
    estimateBasis(target),
  ]);
  const running = targets.reduce((sum, target) => sum + trialsToRun(target), 0);
  const grid = `${plural(tests.length, 'test')}, ${plural(targets.length, 'target')}, ${plural(repeats, 'repeat')}`;
  return [
    `Would run ${stopping ? 'at most ' : ''}${reuses ? `${running} of ` : ''}${plural(total, 'trial')}: ${grid}${stopping ? `, with ${RULE_FLAGS[stopping.kind]}` : ''}`,
    tableWithHeader(['target', 'trials', ...(reuses ? ['reuse', 'regrade', 'run'] : []), 'estimate', 'going by'], rows),
    reasonTable(targets),
    `Estimated cost: ${stopping ? 'at most ' : ''}${formatCost(costUsd)}${savings(targets)}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

function estimateBasis({ model, knownTests, tests, scripted }: Target): string {
  if (model === null) return 'calls no model';
  return knownTests === 0
    ? 'no earlier run'
    : `earlier ${scripted ? 'scripted ' : ''}runs of ${knownTests} of ${plural(tests, 'test')}`;
}

function reasonTable(targets: Target[]): string {
  const rows = targets.flatMap((target) =>
    (target.reuse?.reasons ?? []).map(({ trials, reason, tests }) => [
      targetName(target),
      String(trials),
      oneLine(reason, 400),
      oneLine(tests.join(', '), 60),
    ]),
  );
  return rows.length > 0 ? tableWithHeader(['target', 'run', 'because', 'such as'], rows) : '';
}

function savings(targets: Target[]): string {
  const reusing = targets.filter((target) => target.model !== null && trialsToRun(target) < target.trials);
  if (reusing.length === 0) return '';
  const usd = reusing.reduce((sum, { reuse }) => sum + (reuse?.savedUsd ?? Number.NaN), 0);
  return [
    Number.isNaN(usd) ? '' : `\nReuse would save ${formatCost(usd)}.`,
    '\nA dry run calls no model. The run will, and reuses nothing of a model that now answers under another id or URL.',
  ].join('');
}
