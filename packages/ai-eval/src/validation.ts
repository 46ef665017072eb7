// Decides whether a harness is a fair test, from how it and the project's own tests do on the unchanged code.
import { type CheckResult, oneLine, UserError } from '@evalfarm/shared';
import { textOf } from '@evalfarm/shared/workspace';
import { NOT_LOADED, SKIPPED, UNSEEN_CASES } from '@evalfarm/suites';
import type { Harness } from './harness.ts';
import { isManifest, python } from './languages.ts';
import { HARNESS_CHECK, type HarnessTask, PROJECT_CHECK } from './test-folder.ts';

/** The names of the harness's cases. */
export interface HarnessCases {
  failing: string[];
  passing: string[];
}

export interface Case {
  name: string;
  /** Null if it passed. */
  failure: string | null;
}

export const MISSING_DEPENDENCY_ADVICE =
  'Give an --image that has it, or an --install command, such as "pip install -r requirements.txt" or "npm ci".';
const MISSING_PROGRAM = /([\w-]+): (?:command )?not found/;
/** Errors that are bugs in the harness, which no change to the project would fix. */
const HARNESS_BUG =
  /^(NameError|ReferenceError): .*\(\.evalfarm\/[^()]*\)$|^fixture '.*' not found|Unknown file extension/s;

export function casesOf(checks: CheckResult[], group: string): Case[] {
  return checks.map(({ name, score, reason }) => ({
    name: name.slice(`${group}: `.length),
    failure: score === 1 ? null : (reason ?? 'it failed'),
  }));
}

/** Whether `name` is a third-party package that the project imports or declares, and not one of its own modules. */
function isDependency(name: string, { project, harness: { language } }: HarnessTask): boolean {
  const word = name.replace(/[.]/g, '\\.');
  const isOwn = (below: string): boolean => {
    const module = new RegExp(`${below}${word}(\\.py$|/)`);
    return language === python && [...project.files.keys()].some((path) => module.test(path));
  };
  const imported = new RegExp(
    `^[ \\t]*(import|from) ${word}\\b|(from |import |require\\(|import\\()['"]${word}['"/]`,
    'm',
  );
  const declared = new RegExp(`(^|["'])${word.replaceAll('_', '[_-]')}(?![\\w-])`, 'im');
  const appearsIn = (isOfKind: (path: string) => boolean, pattern: RegExp): boolean =>
    [...project.files].some(([path, entry]) => isOfKind(path) && pattern.test(textOf(entry) ?? ''));
  // Only a top-level module rules it out. A nested one may be named after what it wraps, as in app/cache/redis.py.
  if (isOwn('^(src/)?')) return false;
  return appearsIn(isManifest, declared) || (!isOwn('/') && appearsIn(language.isSource, imported));
}

/** The project file that the harness meant, if it imported one with the wrong extension or with none. */
function misnamedFile(failure: string, { project }: HarnessTask): string | undefined {
  const stemOf = (path: string): string => path.replace(/(\/index)?(\.[cm]?[jt]sx?)?$/, '');
  const [, wanted] = /(?:Cannot find module|Directory import) '(?:\/workspace|\.\.)\/([^']+)'/.exec(failure) ?? [];
  return wanted && [...project.files.keys()].find((path) => path !== wanted && stemOf(path) === stemOf(wanted));
}

/** The programs and packages that these failures show to be missing from the sandbox. */
function missingDependencies(cases: Case[], task: HarnessTask): string[] {
  const { missingPackage, runner } = task.harness.language;
  const named = (pattern: RegExp, among: Case[]): string[] => [
    ...new Set(among.flatMap(({ failure }) => pattern.exec(failure ?? '')?.[1] ?? [])),
  ];
  // A result has no case name only when the test runner itself did not start.
  const programs = named(
    MISSING_PROGRAM,
    cases.filter(({ name }) => name === ''),
  );
  return [...programs, ...named(missingPackage, cases).filter((name) => name === runner || isDependency(name, task))];
}

function describeMissing(dependencies: string[]): string {
  return `A dependency is missing in the sandbox: ${dependencies.join(', ')}. ${MISSING_DEPENDENCY_ADVICE}`;
}

/** What is wrong with a harness, as far as can be seen without running it. */
export function staticProblem({ code, language }: Harness): string | undefined {
  if (!language.hasCases.test(code)) return 'it holds no test cases.';
  const rest = code.replace(language.runnerImports, '');
  if (!language.asserts.test(rest)) return 'its cases assert nothing.';
  return /\b(import|require|open|importlib)\b/.test(rest) ? undefined : "it uses none of the project's code or files.";
}

/** Returns the harness's cases, or a string that says what is wrong with it. Throws if a dependency is missing. */
export function validateHarness(checks: CheckResult[], task: HarnessTask): HarnessCases | string {
  const { description, code, language } = task.harness;
  const cases = casesOf(checks, HARNESS_CHECK);
  const missing = missingDependencies(cases, task);
  if (missing.length > 0) throw new UserError(describeMissing(missing));

  const failed = cases.flatMap(({ name, failure }) => (failure === null ? [] : { name, failure }));
  for (const { name, failure } of failed) {
    const summary = oneLine(failure, 600);
    const meant = misnamedFile(failure, task);
    if (meant) return `it imports a file that is not there, where the project has ${meant}: ${summary}`;
    if (failure.startsWith(NOT_LOADED))
      return `${summary}. It must load on today's code, so import what is new inside the cases.`;
    if (name === '') return `it did not run: ${summary}.`;
    if (name === UNSEEN_CASES)
      return `it did not get to its end: ${summary}. Run what may hang in a child process, with a timeout.`;
    if (failure === SKIPPED) return `the case ${name} is skipped, or expected to fail.`;
    if (HARNESS_BUG.test(failure)) return `the case ${name} has a mistake of its own: ${summary}`;
    const [, module] = language.missingPackage.exec(failure) ?? [];
    const isPlanned = language === python && module && (description.includes(module) || code.includes(`${module}.py`));
    if (module && !isPlanned) {
      return `it imports ${module}, which cannot be found. Use what the project has, and name a file that is still to be written in a comment, with its ending.`;
    }
  }
  if (failed.length === 0) return "every case passes on today's code. Perhaps the requirement already holds.";
  return {
    failing: failed.map(({ name }) => name),
    passing: cases.filter(({ failure }) => failure === null).map(({ name }) => name),
  };
}

/** Picks the guards: the project's cases that passed in every run. A flaky guard would score good work 0. */
export function selectGuards(runs: CheckResult[][], task: HarnessTask): { guards: string[]; notice?: string } {
  const all = runs.map((checks) => casesOf(checks, PROJECT_CHECK));
  const passed = all.map((cases) => new Set(cases.filter(({ failure }) => failure === null).map(({ name }) => name)));
  const guards = [...(passed[0] ?? [])].filter((name) => passed.every((names) => names.has(name)));
  const failed = all.flat().filter(({ failure }) => failure !== null && failure !== SKIPPED);
  const missing = missingDependencies(failed, task);
  const [first] = failed;
  if (missing.length > 0)
    return {
      guards,
      notice: `Some of the project's tests cannot run, and so guard nothing. ${describeMissing(missing)}`,
    };
  if (!first) return { guards };
  const count = new Set(failed.map(({ name }) => name)).size;
  return {
    guards,
    notice: `${count} of the project's tests do not pass today, and so guard nothing. The first: ${oneLine(`${first.name} ${first.failure}`, 300)}`,
  };
}
