import { type CheckResult, doesNothing, isModelFreeAgent, NOT_REACHED } from '@evalfarm/shared';
import { TestAuditor, type TestFinding } from './audit-tests.ts';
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

export interface AuditedTarget {
  name: string;
  /** Counts the auditor's targets, from 0. */
  index: number;
  kind: 'agents' | 'solutions' | 'nop';
}

type AuditedTrial = Pick<GradedTrial, 'trial' | 'test' | 'score' | 'checks' | 'calledTool'>;

export interface Audit {
  findings: AuditFinding[];
  tests: TestFinding[];
}

interface Example {
  target: AuditedTarget;
  trial: string;
}

/**
 * A set of trials with the same result on one check. It keeps little, because a large run has very many sets, most with
 * one trial.
 */
class TrialSet {
  trials = 1;
  /** The first trial of each target. */
  readonly examples: Example[];
  /** A bit for each of those targets, from the second trial on. */
  private seen: number[] | undefined;

  constructor(
    example: Example,
    readonly first: CheckResult,
  ) {
    this.examples = [example];
  }

  add(example: Example): void {
    if (this.trials++ === 1) this.isNew(this.examples[0] as Example);
    if (this.isNew(example)) this.examples.push(example);
  }

  private isNew({ target: { index } }: Example): boolean {
    this.seen ??= [];
    const bits = this.seen[index >> 4] ?? 0;
    const bit = 1 << (index & 15);
    this.seen[index >> 4] = bits | bit;
    return (bits & bit) === 0;
  }
}

function withTrial(set: TrialSet | undefined, example: Example, check: CheckResult): TrialSet {
  set?.add(example);
  return set ?? new TrialSet(example, check);
}

/**
 * The results of one check for one kind of target: real agents, the tests' own solutions, or agents that do nothing.
 */
interface CheckStats {
  /** Once there are both, neither can be a finding, and they take no more trials. */
  passed: TrialSet | undefined;
  failed: TrialSet | undefined;
  /** The trials by the output that the check rejected. */
  rejected: Map<string, TrialSet> | undefined;
}

interface CheckRecord extends Record<AuditedTarget['kind'], CheckStats> {
  test: string;
  check: string;
  isGuard: boolean;
}

/** Finds the targets that failed tests and never called a tool. */
class ToolUse {
  private readonly callers = new Set<string>();
  private readonly failures = new Map<string, AuditFinding>();

  add(target: string, { trial, test, checks, calledTool }: AuditedTrial): void {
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

const newStats = (): CheckStats => ({ passed: undefined, failed: undefined, rejected: undefined });

/** Takes a run's trials one by one, in order. */
export class Auditor {
  private readonly targets = new Map<string, AuditedTarget>();
  private readonly records: CheckRecord[] = [];
  private readonly byTest = new Map<string, Map<string, CheckRecord>>();
  private readonly toolUse = new ToolUse();
  private readonly tests = new TestAuditor();

  target(name: string, agent: string): AuditedTarget {
    const kind = doesNothing(agent) ? 'nop' : isModelFreeAgent(agent) ? 'solutions' : 'agents';
    if (!this.targets.has(name)) this.targets.set(name, { name, index: this.targets.size, kind });
    return this.targets.get(name) as AuditedTarget;
  }

  add(target: AuditedTarget, graded: AuditedTrial): void {
    const { trial, test, checks } = graded;
    if (target.kind === 'agents' && graded.score !== null) this.tests.add(test, target.index, graded.score);
    const example = { target, trial };
    this.toolUse.add(target.name, graded);
    if (!this.byTest.has(test)) this.byTest.set(test, new Map());
    const byCheck = this.byTest.get(test) as Map<string, CheckRecord>;
    for (const check of checks) {
      const { name, weight, score, reason, output } = check;
      if (reason === NOT_REACHED) continue;
      let record = byCheck.get(name);
      if (!record) {
        record = {
          test,
          check: name,
          isGuard: weight === 0,
          agents: newStats(),
          solutions: newStats(),
          nop: newStats(),
        };
        byCheck.set(name, record);
        this.records.push(record);
      }
      const stats = record[target.kind];
      if (!stats.passed || !stats.failed) {
        if (score === 1) stats.passed = withTrial(stats.passed, example, check);
        else stats.failed = withTrial(stats.failed, example, check);
      }
      if (output === undefined) continue;
      stats.rejected ??= new Map();
      stats.rejected.set(output, withTrial(stats.rejected.get(output), example, check));
    }
  }

  result(): Audit {
    const findings = [...this.toolUse.findings(), ...this.records.flatMap(findingsOf)].sort(
      (a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) || b.targets.length - a.targets.length,
    );
    return { findings, tests: this.tests.findings() };
  }
}

export async function audit(trials: GradedTrials): Promise<Audit> {
  const auditor = new Auditor();
  for await (const graded of trials)
    if (!graded.setAside) auditor.add(auditor.target(targetId(graded), graded.agent), graded);
  return auditor.result();
}

function findingsOf({ test, check, isGuard, agents, solutions, nop }: CheckRecord): AuditFinding[] {
  const finding = (kind: AuditFinding['kind'], { trials, examples, first }: TrialSet): AuditFinding => ({
    kind,
    test,
    check,
    targets: examples.map(({ target }) => target.name),
    trials,
    examples: examples.slice(0, MAX_EXAMPLES).map(({ trial }) => trial),
    reason: first.reason,
    output: first.output ?? null,
  });
  // A test's reference solution passes its checks by design, so solutions count only where no real agent ran.
  const { passed, failed, rejected } = agents.passed || agents.failed ? agents : solutions;
  const anyFailed = agents.failed || solutions.failed || nop.failed;
  const findings: AuditFinding[] = [];
  // An output that doing nothing also produces is no sign of an ambiguous prompt.
  rejected?.forEach((set, output) => {
    if (set.examples.length > 1 && !nop.rejected?.has(output)) findings.push(finding('agreed-output', set));
  });
  if (!passed && failed && failed.trials > 1) findings.push(finding('always-fails', failed));
  if (!anyFailed && !isGuard && passed && passed.trials > 1) findings.push(finding('never-fails', passed));
  return findings;
}
