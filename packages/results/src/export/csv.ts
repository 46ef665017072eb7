import { describeDecision, escapeControls, overrideLine } from '@evalfarm/shared';
import { stringify } from 'csv-stringify/sync';
import { describeFailures, recordsOf, type TrialRecord } from '../reports/trial-record.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';

const RECORD_FIELDS = [
  'run',
  'trial',
  'suite',
  'test',
  'agent',
  'agentVersion',
  'model',
  'repeat',
  'status',
  'ended',
  'score',
  'passed',
  'turns',
  'durationMs',
  'costUsd',
  'attempts',
  'scripted',
] as const;

const DERIVED_FIELDS: Record<string, (trial: TrialRecord) => unknown> = {
  inputTokens: ({ usage }) => usage?.inputTokens,
  outputTokens: ({ usage }) => usage?.outputTokens,
  failedChecks: describeFailures,
  error: ({ error }) => error && `${error.kind}: ${error.message}`,
  workCostUsd: ({ workCostUsd }) => workCostUsd,
  judgeCostUsd: ({ judgeCostUsd }) => judgeCostUsd,
  originalScore: ({ original }) => original?.score,
  overrides: ({ overrides }) => overrides?.map(overrideLine).join('\n'),
  setAside: ({ setAside }) => setAside && describeDecision(setAside),
  totalInputTokens: ({ totalUsage }) => totalUsage?.inputTokens,
  totalOutputTokens: ({ totalUsage }) => totalUsage?.outputTokens,
};

/** A spreadsheet would run a value that starts with "=" as a formula, so such values get a leading apostrophe. */
function line(values: unknown[]): string {
  const texts = values.map((value) => (typeof value === 'number' ? value : escapeControls(String(value ?? ''))));
  return stringify([texts], { escape_formulas: true, quoted_match: /[;\t]/ });
}

export function* csv(store: Store, run: Run): Generator<string> {
  yield line([...RECORD_FIELDS, ...Object.keys(DERIVED_FIELDS)]);
  for (const trial of recordsOf(store, run))
    yield line([
      ...RECORD_FIELDS.map((field) => trial[field]),
      ...Object.values(DERIVED_FIELDS).map((read) => read(trial)),
    ]);
}
