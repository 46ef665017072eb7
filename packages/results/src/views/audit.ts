import { type PlannedTest, trialId, unknownName } from '@evalfarm/shared';
import { AUDIT_QUESTIONS, type Audit, type AuditedTarget, type AuditFinding, Auditor } from '../analysis/audit.ts';
import { TEST_QUESTIONS, type TestFinding } from '../analysis/audit-tests.ts';
import { trialOutcomes } from '../store/outcomes.ts';
import { checksWithOutputs, forEachGraded } from '../store/segments/gradings.ts';
import { trialRow } from '../store/trials.ts';
import { type Page, pageOf } from './paging.ts';
import type { RunData } from './run-cache.ts';

export interface AuditView {
  kinds: { kind: string; question: string; count: number }[];
  /** The kind of the listed findings: the one requested or, by default, the most serious one found. */
  kind: string | null;
  /** Only one of these two has items, by the kind. */
  findings: Page<AuditFinding>;
  tests: Page<TestFinding>;
}

const PAGE_SIZE = 20;
const QUESTIONS = { ...AUDIT_QUESTIONS, ...TEST_QUESTIONS };

/** The `reason` and `output` of those about checks are still to be read. */
function briefAudit({ store, id, run, targetNames }: RunData): Audit {
  const auditor = new Auditor();
  const targets = run.targets.map(({ agent }, position) => auditor.target(targetNames[position] as string, agent));
  forEachGraded(store, id, (trial) => {
    auditor.add(targets[trial.target] as AuditedTarget, {
      trial: trialId(id, trial.number),
      test: (run.tests[trial.test] as PlannedTest).name,
      score: trial.grading.score,
      checks: checksWithOutputs(trial),
      calledTool: trial.grading.calledTool,
    });
  });
  return auditor.result();
}

function withTexts({ store, id }: RunData, finding: AuditFinding): AuditFinding {
  const [first] = trialOutcomes(store, id, 'finished', [trialRow(store, finding.examples[0] ?? '')?.number ?? 0]);
  const check = first?.checks.find(({ name }) => name === finding.check);
  return {
    ...finding,
    reason: check?.reason ?? null,
    output: finding.output === null ? null : (check?.output ?? null),
  };
}

export function auditView(data: RunData, query: { kind?: string; page: number }): AuditView {
  const kinds = Object.keys(QUESTIONS);
  if (query.kind && !kinds.includes(query.kind)) throw unknownName('kind of finding', query.kind, kinds);
  const { findings: checks, tests } = data.memo(briefAudit);
  const all = [...checks, ...tests];
  const kind = query.kind ?? all[0]?.kind ?? null;
  const pageIn = <Finding extends { kind: string }>(findings: Finding[]): Page<Finding> =>
    pageOf(
      findings.filter((finding) => finding.kind === kind),
      query.page,
      PAGE_SIZE,
    );
  const page = pageIn(checks);
  return {
    kinds: Object.entries(QUESTIONS).map(([kind, question]) => ({
      kind,
      question,
      count: all.filter((finding) => finding.kind === kind).length,
    })),
    kind,
    findings: { ...page, items: page.items.map((finding) => withTexts(data, finding)) },
    tests: pageIn(tests),
  };
}
