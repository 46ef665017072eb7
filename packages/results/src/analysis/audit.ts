import { type CheckResult, doesNothing, isModelFreeAgent, NOT_REACHED } from '@evalfarm/shared';
import { type GradedTrial, type GradedTrials, targetId } from './target-scores.ts';

/** A likely bug in the eval itself. */
export interface AuditFinding {
  kind: 'no-tool-calls' | 'agreed-output' | 'always-fails' | 'never-fails';
  /** For `no-tool-calls`, which is about a whole target, these two are of its first failure. */
  test: string;
  check: string;
  /** The targets whose trials show the finding, and the number of those trials. */
  targets: string[];
  trials: number;
  examples: string[];
  /** The check's reason, and the output that it rejected, in the first of those trials. */
  reason: string | null;
  output: string | null;
}

const MAX_EXAMPLES = 3;
export const NO_TOOL_ADVICE =
  'The model may not be made for tools, or its server may drop them: look at its chat template, and at flags such as ' +
  'the --jinja of llama.cpp or the --enable-auto-tool-choice of vLLM. "evalfarm doctor --model" tries it. To score its ' +
  'replies as they are, use -a direct, with an answerFile in each test that asks for code.';
/** The question that each kind of finding puts to the user, most serious kind first. */
export const AUDIT_QUESTIONS: Record<AuditFinding['kind'], string> = {
  'no-tool-calls': `These targets never called a tool. ${NO_TOOL_ADVICE}`,
  'agreed-output':
    'Several targets agree on an output that is rejected. Is the prompt ambiguous, or the check too strict?',
  'always-fails': 'Every target fails these checks. Are they right, and does the prompt ask for it?',
  'never-fails':
    'Nothing fails these checks. The test may be easy, or they may be unable to fail: "validate" tells which.',
};
const KINDS = Object.keys(AUDIT_QUESTIONS);

/**
 * A set of trials with the same result on one check. It keeps little, because a large run has very many sets, most with
 * one trial.
 */
class TrialSet {
  trials = 0;
  /** The first trial of each target. */
  readonly examples = new Map<string, string>();
  first: CheckResult | undefined;

  add(target: string, trial: string, check: CheckResult): void {
    if (!this.examples.has(target)) this.examples.set(target, trial);
    this.first ??= check;
    this.trials++;
  }
}

/**
 * The results of one check for one kind of target: real agents, the tests' own solutions, or agents that do nothing.
 */
interface CheckStats {
  passed: TrialSet;
  failed: TrialSet;
  /** The trials by the output that the check rejected. */
  rejected: Map<string, TrialSet>;
}

interface CheckRecord {
  test: string;
  check: string;
  isGuard: boolean;
  agents: CheckStats;
  solutions: CheckStats;
  nop: CheckStats;
}

/** Finds the targets that failed tests and never called a tool. */
class ToolUse {
  private readonly callers = new Set<string>();
  private readonly failures = new Map<string, AuditFinding>();

  add(target: string, { trial, test, checks, calledTool }: GradedTrial): void {
    if (calledTool) this.callers.add(target);
    const failed = calledTool === false && checks.find(({ score }) => score < 1);
    if (!failed) return;
    const first = { test, check: failed.name, reason: failed.reason, output: null };
    const finding = this.failures.get(target) ?? {
      kind: 'no-tool-calls',
      ...first,
      targets: [target],
      trials: 0,
      examples: [],
    };
    this.failures.set(target, finding);
    if (finding.trials++ < MAX_EXAMPLES) finding.examples.push(trial);
  }

  findings(): AuditFinding[] {
    return [...this.failures].flatMap(([target, finding]) => (this.callers.has(target) ? [] : finding));
  }
}

export async function audit(trials: GradedTrials): Promise<AuditFinding[]> {
  const newStats = (): CheckStats => ({ passed: new TrialSet(), failed: new TrialSet(), rejected: new Map() });
  const records: CheckRecord[] = [];
  const byTest = new Map<string, Map<string, CheckRecord>>();
  const names = new Map<string, string>();
  const toolUse = new ToolUse();
  for await (const graded of trials) {
    if (graded.setAside) continue;
    const { trial, test, agent, model, checks } = graded;
    const name = targetId({ agent, model });
    // Intern the name: a map looks up a string that it has seen far faster than an equal new one.
    const target = names.get(name) ?? (names.set(name, name) && name);
    toolUse.add(target, graded);
    const targetKind = doesNothing(agent) ? 'nop' : isModelFreeAgent(agent) ? 'solutions' : 'agents';
    const byCheck = byTest.get(test) ?? new Map<string, CheckRecord>();
    byTest.set(test, byCheck);
    for (const check of checks) {
      if (check.reason === NOT_REACHED) continue;
      let record = byCheck.get(check.name);
      if (!record) {
        const byTargetKind = { agents: newStats(), solutions: newStats(), nop: newStats() };
        record = { test, check: check.name, isGuard: check.weight === 0, ...byTargetKind };
        byCheck.set(check.name, record);
        records.push(record);
      }
      const stats = record[targetKind];
      stats[check.score === 1 ? 'passed' : 'failed'].add(target, trial, check);
      if (check.output === undefined) continue;
      const same = stats.rejected.get(check.output) ?? new TrialSet();
      stats.rejected.set(check.output, same);
      same.add(target, trial, check);
    }
  }
  return [...toolUse.findings(), ...records.flatMap(findingsOf)].sort(
    (a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) || b.targets.length - a.targets.length,
  );
}

function findingsOf({ test, check, isGuard, agents, solutions, nop }: CheckRecord): AuditFinding[] {
  const finding = (kind: AuditFinding['kind'], { trials, examples, first }: TrialSet): AuditFinding => {
    const [reason, output] = [first?.reason ?? null, first?.output ?? null];
    return {
      kind,
      test,
      check,
      targets: [...examples.keys()],
      trials,
      examples: [...examples.values()].slice(0, MAX_EXAMPLES),
      reason,
      output,
    };
  };
  // A test's reference solution passes its checks by design, so solutions count only where no real agent ran.
  const { passed, failed, rejected } = agents.passed.trials + agents.failed.trials > 0 ? agents : solutions;
  const anyFailed = [agents, solutions, nop].some((stats) => stats.failed.trials > 0);
  // An output that doing nothing also produces is no sign of an ambiguous prompt.
  const agreed = [...rejected].filter(([output, { examples }]) => examples.size > 1 && !nop.rejected.has(output));
  return [
    ...agreed.map(([, trialSet]) => finding('agreed-output', trialSet)),
    ...(passed.trials === 0 && failed.trials > 1 ? [finding('always-fails', failed)] : []),
    ...(!anyFailed && !isGuard && passed.trials > 1 ? [finding('never-fails', passed)] : []),
  ];
}
