import { type PlannedTest, trialId, unknownName } from '@evalfarm/shared';
import { AUDIT_QUESTIONS, type AuditedTarget, type AuditFinding, Auditor } from '../analysis/audit.ts';
import { trialOutcomes } from '../store/outcomes.ts';
import { checksWithOutputs, forEachGraded } from '../store/segments/gradings.ts';
import { trialRow } from '../store/trials.ts';
import { type Page, pageOf } from './paging.ts';
import type { RunData } from './run-cache.ts';

export interface AuditView {
  kinds: { kind: string; question: string; count: number }[];
  /** The kind of the listed findings: the one requested or, by default, the most serious one found. */
  kind: string | null;
  findings: Page<AuditFinding>;
}

const PAGE_SIZE = 20;

/** Their `reason` and `output` are still to be read. */
function briefFindings({ store, id, run, targetNames }: RunData): AuditFinding[] {
  const auditor = new Auditor();
  const targets = run.targets.map(({ agent }, position) => auditor.target(targetNames[position] as string, agent));
  forEachGraded(store, id, (trial) =>
    auditor.add(targets[trial.target] as AuditedTarget, {
      trial: trialId(id, trial.number),
      test: (run.tests[trial.test] as PlannedTest).name,
      checks: checksWithOutputs(trial),
      calledTool: trial.grading.calledTool,
    }),
  );
  return auditor.findings();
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
  const kinds = Object.keys(AUDIT_QUESTIONS);
  if (query.kind && !kinds.includes(query.kind)) throw unknownName('kind of finding', query.kind, kinds);
  const findings = data.memo(briefFindings);
  const ofKind = (kind: string | null): AuditFinding[] => findings.filter((finding) => finding.kind === kind);
  const kind = query.kind ?? findings[0]?.kind ?? null;
  const page = pageOf(ofKind(kind), query.page, PAGE_SIZE);
  return {
    kinds: Object.entries(AUDIT_QUESTIONS).map(([kind, question]) => ({ kind, question, count: ofKind(kind).length })),
    kind,
    findings: { ...page, items: page.items.map((finding) => withTexts(data, finding)) },
  };
}
