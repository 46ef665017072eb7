import { verdict } from './compare.ts';
import { runDriver, whyUnfinished } from './driver.ts';
import driver from './drivers/run_pytest.py?raw';
import type { CheckGroup } from './types.ts';

export interface PytestOptions {
  /** Of all the cases together. Default 1. */
  weight?: number;
  /** A hidden conftest.py to load. No other is, since the agent may have planted it. */
  conftest?: string;
  timeoutMs?: number;
}

interface Report {
  written?: string[];
  collected?: string[];
  broken?: string;
  case?: string;
  failure?: string | null;
}

/** A hidden test file, as one check for each case. A case that is skipped or never reports has failed. */
export function pytest(
  file: string,
  { weight, conftest = '', timeoutMs }: PytestOptions = {},
): { weight?: number; needs: string[]; group: CheckGroup } {
  const group: CheckGroup = async (context) => {
    const { reports, result } = await runDriver<Report>(
      context,
      (mark) => ['python3', '-I', '-c', driver, mark, file, conftest],
      { timeoutMs },
    );
    const first = <Key extends keyof Report>(key: Key): Report[Key] => reports.find((report) => key in report)?.[key];
    const cases = new Set([...(first('collected') ?? []), ...(first('written') ?? [])]);
    const cause = first('broken') ?? whyUnfinished(result);
    if (cases.size === 0) throw new Error(first('collected') && !first('broken') ? `${file} has no cases` : cause);
    const failures = new Map(reports.map((report) => [report.case, report.failure]));
    return Object.fromEntries(
      [...cases].map((name) => [name, verdict(failures.get(name) === null, failures.get(name) ?? cause)]),
    );
  };
  return { weight, group, needs: conftest ? [file, conftest] : [file] };
}
