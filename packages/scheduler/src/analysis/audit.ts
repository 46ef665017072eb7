import { NOT_REACHED } from '@evalfarm/shared';
import type { TrialRecord } from '../results/trial-record.ts';
import { isBaseline } from '../targets/agents.ts';
import { nameOf, type Trials } from './sample.ts';

/** A likely bug in the eval itself. */
export interface Finding {
  kind: 'agreed-output' | 'always-fails' | 'never-fails';
  test: string;
  check: string;
  /** The targets that it rests on, and how many of their trials. */
  targets: string[];
  trials: number;
  examples: string[];
  /** What the check said, and what it rejected, in the first of them. */
  reason: string | null;
  output: string | null;
}

const EXAMPLES = 3;
const KINDS: Finding['kind'][] = ['agreed-output', 'always-fails', 'never-fails'];

/** Some trials of one check. */
class Evidence {
  trials = 0;
  readonly targets = new Set<string>();
  readonly examples: string[] = [];
  first: TrialRecord['checks'][number] | undefined;

  add(trial: TrialRecord, check: TrialRecord['checks'][number]): void {
    const isNewTarget = !this.targets.has(nameOf(trial));
    if (isNewTarget && this.examples.length < EXAMPLES) this.examples.push(trial.trial);
    this.targets.add(nameOf(trial));
    this.first ??= check;
    this.trials++;
  }
}

/** One check, as the agents met it or as the tests' own solutions did. */
interface Side {
  passed: Evidence;
  failed: Evidence;
  rejected: Map<string, Evidence>;
}

interface CheckRecord {
  test: string;
  check: string;
  isGuard: boolean;
  agents: Side;
  solutions: Side;
  nop: Side;
}

export async function audit(trials: Trials): Promise<Finding[]> {
  const newSide = (): Side => ({ passed: new Evidence(), failed: new Evidence(), rejected: new Map() });
  const records = new Map<string, CheckRecord>();
  for await (const trial of trials) {
    const { test, agent } = trial;
    for (const check of trial.checks.filter(({ reason }) => reason !== NOT_REACHED)) {
      const key = JSON.stringify([test, check.name]);
      const record = records.get(key) ?? {
        test,
        check: check.name,
        isGuard: check.weight === 0,
        agents: newSide(),
        solutions: newSide(),
        nop: newSide(),
      };
      records.set(key, record);
      const side = record[agent === 'nop' ? 'nop' : isBaseline(agent) ? 'solutions' : 'agents'];
      side[check.score === 1 ? 'passed' : 'failed'].add(trial, check);
      if (check.output === undefined) continue;
      const same = side.rejected.get(check.output) ?? new Evidence();
      side.rejected.set(check.output, same);
      same.add(trial, check);
    }
  }
  return [...records.values()]
    .flatMap(findingsOf)
    .sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) || b.targets.length - a.targets.length);
}

function findingsOf({ test, check, isGuard, agents, solutions, nop }: CheckRecord): Finding[] {
  const finding = (kind: Finding['kind'], { targets, trials, examples, first }: Evidence): Finding => {
    const [reason, output] = [first?.reason ?? null, first?.output ?? null];
    return { kind, test, check, targets: [...targets], trials, examples, reason, output };
  };
  // A test's reference passes its checks by design, so it is heard only where no agent ran.
  const { passed, failed, rejected } = agents.passed.trials + agents.failed.trials > 0 ? agents : solutions;
  const anyFailed = [agents, solutions, nop].some((side) => side.failed.trials > 0);
  // What doing nothing gives too is no reading of the prompt.
  const agreed = [...rejected].filter(([output, { targets }]) => targets.size > 1 && !nop.rejected.has(output));
  return [
    ...agreed.map(([, evidence]) => finding('agreed-output', evidence)),
    ...(passed.trials === 0 && failed.trials > 1 ? [finding('always-fails', failed)] : []),
    ...(!anyFailed && !isGuard && passed.trials > 1 ? [finding('never-fails', passed)] : []),
  ];
}
