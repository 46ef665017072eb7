import { messageOf } from '@evalfarm/shared/text';
import { verdict } from './compare.ts';
import { type JunitOutcome, JunitParser } from './junit-parser.ts';
import { readReports, removeReports } from './report-files.ts';
import { caseVerdicts, type Outcome, type Outcomes, type RunnerOptions, UNSEEN_CASES } from './test-cases.ts';
import type { CheckContext, CheckGroup, ExecResult, Verdict } from './types.ts';

export interface JunitOptions extends RunnerOptions {
  /** The command that runs the tests and writes the report. */
  run: string;
  /** Starting files that are restored for grading, such as the runner's configuration. */
  support?: string[];
}

const MAX_JUNIT_CASES = 100_000;
const SHOWN_OUTPUT_CHARS = 500;

/**
 * Runs a command, and gives one check for each case in the JUnit XML that it writes. `path` is a file, a pattern with
 * `*`, `?` or `**`, or a list of them. Whatever matches it is removed first.
 */
export function junit(
  path: string | string[],
  { run, weight, cases, support = [], timeoutMs }: JunitOptions = { run: '' },
): { weight?: number; needs: string[]; group: CheckGroup } {
  const patterns = [path].flat();
  if (patterns.length === 0 || !patterns.every((pattern) => typeof pattern === 'string' && pattern !== ''))
    throw new Error("junit() needs the report's path, or a list of them");
  if (typeof run !== 'string' || run.trim() === '')
    throw new Error("junit() needs the command that writes the report: junit(path, { run: '…' })");
  const group: CheckGroup = async (context) => {
    await removeReports(context, patterns);
    const result = await context.exec(run, { timeoutMs });
    const { found, problem } = await readCases(context, patterns);
    const outcomes = outcomesOf(found, problem, result);
    return cases ? listedVerdicts(cases, outcomes) : caseVerdicts(patterns, outcomes, undefined);
  };
  return { weight, group, needs: support };
}

/** `problem` says why some of the cases, or all of them, are not known. */
async function readCases(
  context: CheckContext,
  patterns: string[],
): Promise<{ found: Map<string, JunitOutcome>; problem?: string }> {
  const found = new Map<string, JunitOutcome>();
  let [files, problem]: [number, string | undefined] = [0, undefined];
  await readReports(context, patterns, (file) => {
    files++;
    const parser = new JunitParser(MAX_JUNIT_CASES - found.size);
    return {
      write: (bytes) => parser.write(bytes),
      end() {
        try {
          for (const [name, outcome] of parser.end()) found.set(name, worseOutcome(found.get(name), outcome));
        } catch (error) {
          problem ??= `${file} ${messageOf(error)}`;
        }
      },
    };
  });
  if (files === 0) problem = `there is no report at ${patterns.join(', ')}`;
  else if (found.size === 0) problem ??= `${patterns.join(', ')} has no cases`;
  return { found, problem };
}

/** Entries of one name are one case. Numbering them would make the names depend on reruns and failed tear-downs. */
function worseOutcome(earlier: JunitOutcome | undefined, later: JunitOutcome): JunitOutcome {
  if (!earlier) return later;
  const severity = ({ failure, isOptional }: Outcome): number => (failure === null ? 0 : isOptional ? 1 : 2);
  const worse = severity(later) > severity(earlier) ? later : earlier;
  return { ...worse, suiteError: earlier.suiteError ?? later.suiteError };
}

function outcomesOf(found: Map<string, Outcome>, problem: string | undefined, result: ExecResult): Outcomes {
  // Runners that work in parallel write their cases in any order.
  const cases = new Map([...found].sort(([a], [b]) => (a < b ? -1 : 1)));
  const failures = [...cases.values()].filter(({ failure, isOptional }) => failure !== null && !isOptional).length;
  // A shell adds 128 to a signal's number. Mocha exits with its count of failures.
  const wasKilled = result.exitCode > 128 && result.exitCode < 160 && result.exitCode !== failures;
  // A crash, or code that does not compile, may leave a report of only the cases that passed.
  const isUnexplained = result.timedOut || wasKilled || (result.exitCode !== 0 && failures === 0);
  const cause = problem ?? (isUnexplained ? 'the report may lack cases' : undefined);
  if (cause) cases.set(UNSEEN_CASES, { failure: `${cause}: ${howItEnded(result)}` });
  const missing = cause ?? (result.exitCode === 0 ? undefined : 'no case has this name');
  return { cases, stops: new Map(missing ? [['', `${missing}: ${howItEnded(result)}`]] : []) };
}

/** Looks each name up among only the cases that start with it, since a project may list many thousands. */
function listedVerdicts(listed: string[], { cases, stops }: Outcomes): Record<string, Verdict> {
  const sorted = [...cases].sort(([a], [b]) => (a < b ? -1 : 1));
  const firstFrom = (name: string): number => {
    let [low, high] = [0, sorted.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((sorted[middle]?.[0] as string) < name) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  const verdicts = listed.flatMap((name) => {
    const related = new Map(sorted.slice(firstFrom(name), firstFrom(`${name}\uffff`)));
    const own = caseVerdicts([], { cases: related, stops }, [name]);
    const doubt = related.has(name) ? undefined : doubtAboutGroup(name, related, cases.get(UNSEEN_CASES));
    return Object.entries(doubt ? { [name]: verdict(false, doubt) } : own);
  });
  return Object.fromEntries(verdicts);
}

/** Why a class or a parametrised test has not passed, though none of its cases failed. */
function doubtAboutGroup(name: string, related: Map<string, JunitOutcome>, unseen?: Outcome): string | undefined {
  const members = [...related].filter(([other]) => other.startsWith(`${name}[`) || other.startsWith(`${name}::`));
  if (members.length === 0 || members.some(([, { failure, isOptional }]) => failure !== null && !isOptional))
    return undefined;
  const skipped = members.find(([, { failure }]) => failure !== null);
  if (skipped) return `${skipped[1].failure} (in ${skipped[0]})`;
  const suiteError = members.find(([, outcome]) => outcome.suiteError)?.[1].suiteError;
  return suiteError ? `its suite has an error: ${suiteError}` : (unseen?.failure ?? undefined);
}

function howItEnded({ timedOut, exitCode, stdout, stderr }: ExecResult): string {
  const ends = [stdout, stderr]
    .map((printed) => printed.trim())
    .filter(Boolean)
    .map((printed) => (printed.length > SHOWN_OUTPUT_CHARS ? `…${printed.slice(-SHOWN_OUTPUT_CHARS)}` : printed));
  return [`the command ${timedOut ? 'timed out' : `exited with ${exitCode}`}`, ...ends].join('\n');
}
