import type { TargetEstimate } from '@evalfarm/scheduler';
import { formatCost, plural, targetName } from '@evalfarm/shared';
import { headed } from './text.ts';

export interface PlanView {
  tests: string[];
  repeats: number;
  total: number;
  costUsd: number | null;
  targets: TargetEstimate[];
}

export function renderPlan({ tests, repeats, total, costUsd, targets }: PlanView): string {
  const rows = targets.map((target) => [
    targetName(target),
    String(target.trials),
    formatCost(target.costUsd),
    basis(target),
  ]);
  return [
    `Would run ${plural(total, 'trial')}: ${plural(tests.length, 'test')}, ${plural(targets.length, 'target')}, ${plural(repeats, 'repeat')}`,
    headed(['target', 'trials', 'estimate', 'going by'], rows),
    `Estimated cost: ${formatCost(costUsd)}`,
  ].join('\n\n');
}

function basis({ model, knownTests, tests, scripted }: TargetEstimate): string {
  if (model === null) return 'calls no model';
  return knownTests === 0
    ? 'no earlier run'
    : `earlier ${scripted ? 'scripted ' : ''}runs of ${knownTests} of ${plural(tests, 'test')}`;
}
