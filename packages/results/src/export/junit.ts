import { describeDecision, escapeControls, overrideLine } from '@evalfarm/shared';
import { targetId } from '../analysis/target-scores.ts';
import { tally } from '../reports/tally.ts';
import { describeFailures, recordsOf, type TrialRecord } from '../reports/trial-record.ts';
import { cellsOf } from '../store/cells.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';

/** XML cannot represent most control characters, even as numeric references. */
function escaped(value: unknown): string {
  return escapeControls(String(value).toWellFormed())
    .replace(/[\ufffe\uffff]/g, '\ufffd')
    .replace(/[<>&"]/g, (char) => `&#${char.charCodeAt(0)};`);
}

function attributes(values: Record<string, unknown>): string {
  return Object.entries(values)
    .map(([name, value]) => ` ${name}="${escaped(value)}"`)
    .join('');
}

function outcomeElement({ status, passed, score, checks, error, setAside }: TrialRecord): string {
  if (setAside) return `<skipped${attributes({ message: `set aside: ${describeDecision(setAside)}` })}/>`;
  if (error) return `<error${attributes({ type: error.kind, message: error.message })}/>`;
  if (status !== 'scored') return `<skipped${attributes({ message: status })}/>`;
  if (passed) return '';
  return `<failure${attributes({ message: `score ${score}` })}>${escaped(describeFailures({ checks }))}</failure>`;
}

function outputOf({ trial, original, overrides = [] }: TrialRecord): string {
  const overridden = original ? [`Overridden, from a score of ${original.score}:`, ...overrides.map(overrideLine)] : [];
  return [trial, ...overridden].join('\n');
}

/**
 * One test case for each trial, with its target and suite as the class, and a skipped one for each test that cannot run.
 * The trials of a test that is set aside are skipped too.
 */
export function* junit(store: Store, run: Run): Generator<string> {
  const { total, failed, errors, pending, cancelled } = tally(cellsOf(store, run.id));
  const { cannotRun = [] } = run.origin;
  const [tests, skipped] = [run.trials + cannotRun.length, run.trials - total + pending + cancelled + cannotRun.length];
  const counts = attributes({ name: run.id, tests, failures: failed, errors, skipped });
  yield `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites${counts}>\n<testsuite${counts}>\n`;
  for (const trial of recordsOf(store, run)) {
    const testCase = {
      classname: `${targetId(trial)}: ${trial.suite}`,
      name: run.repeats > 1 ? `${trial.test} #${trial.repeat}` : trial.test,
      time: (trial.durationMs ?? 0) / 1000,
    };
    yield `<testcase${attributes(testCase)}>${outcomeElement(trial)}<system-out>${escaped(outputOf(trial))}</system-out></testcase>\n`;
  }
  for (const { suite, test, reason } of cannotRun)
    yield `<testcase${attributes({ classname: suite, name: test })}><skipped${attributes({ message: reason })}/></testcase>\n`;
  yield '</testsuite>\n</testsuites>\n';
}
