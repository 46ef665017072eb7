import { unknownName } from '@evalfarm/shared';
import { AUDIT_QUESTIONS, type AuditFinding, audit } from '../analysis/audit.ts';
import { type Page, pageOf } from './paging.ts';
import type { RunData } from './run-cache.ts';

export interface AuditView {
  kinds: { kind: string; question: string; count: number }[];
  /** The kind of the listed findings: the one requested or, by default, the most serious one found. */
  kind: string | null;
  findings: Page<AuditFinding>;
}

const PAGE_SIZE = 20;

export function allFindings(data: RunData): Promise<AuditFinding[]> {
  return audit(data.gradedTrials());
}

export async function auditView(data: RunData, query: { kind?: string; page: number }): Promise<AuditView> {
  const kinds = Object.keys(AUDIT_QUESTIONS);
  if (query.kind && !kinds.includes(query.kind)) throw unknownName('kind of finding', query.kind, kinds);
  const findings = await data.memo(allFindings);
  const ofKind = (kind: string | null): AuditFinding[] => findings.filter((finding) => finding.kind === kind);
  const kind = query.kind ?? findings[0]?.kind ?? null;
  return {
    kinds: Object.entries(AUDIT_QUESTIONS).map(([kind, question]) => ({ kind, question, count: ofKind(kind).length })),
    kind,
    findings: pageOf(ofKind(kind), query.page, PAGE_SIZE),
  };
}
