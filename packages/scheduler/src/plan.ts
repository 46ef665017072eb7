import type { Target } from '@evalfarm/shared';
import {
  type AgentSpec,
  type BlobHash,
  BlobSet,
  definitionOf,
  formatBytes,
  hasRubric,
  type Limits,
  MAX,
  type ModelSpec,
  type Plan,
  PUBLIC_HOSTS,
  parseHostRule,
  plural,
  REFERENCE,
  shortList,
  type TestSpec,
  UserError,
  unknownName,
} from '@evalfarm/shared';
import type { LoadedSuites, LoadedTest } from '@evalfarm/suites';

export interface PlanOptions {
  repeats: number;
  /** These override the tests' own limits. */
  limits?: Partial<Limits>;
  allowNetwork?: boolean;
  /** Leaves the agent's processes running, in every test that is graded in place. */
  keepProcesses?: boolean;
  control?: TestSpec['control'];
  judge?: ModelSpec;
}

const SHOWN_WARNINGS = 5;

export function planRun({ tests, blobs, from }: LoadedSuites, targets: Target[], options: PlanOptions): Plan {
  const { repeats, limits } = options;
  const notices = targets.flatMap((target) => skippedTestNotices(target, tests));
  if (targets.some(({ spec }) => spec.kind === 'direct')) notices.push(...directNotices(tests));
  notices.push(...testWarnings(tests));
  if (options.judge && !tests.some(({ spec }) => hasRubric(spec)))
    notices.push('The judge is not used, since no test has a rubric.');
  const cells = tests.flatMap(({ spec }, test) =>
    targets.flatMap((one, target) => (canRun(one.spec, spec) ? [{ test, target, repeats }] : [])),
  );
  assertTrialCountAllowed(cells.length * repeats);

  // Tests that were not selected need not be stored or sent, nor solutions that neither a target nor the control runs.
  const needed = new BlobSet();
  const keep = (hash: BlobHash | undefined): void => void (hash && needed.set(hash, blobs.get(hash) as Buffer));
  for (const { spec } of targets) if (spec.kind === 'command') keep(spec.files);
  const planned = tests.map((test) => {
    const solutions = test.spec.solutions.filter(
      ({ name }) => name === REFERENCE || targets.some(({ spec }) => spec.kind === 'solution' && spec.name === name),
    );
    for (const hash of blobsOf({ ...test.spec, solutions })) keep(hash);
    const { suite, tags, spec } = test;
    const judge = judgeFor(test, options);
    return {
      suite,
      name: spec.name,
      tags,
      spec: needed.addText(JSON.stringify(applyOptions(test, options))),
      limits: { ...test.limits, ...limits },
      definition: definitionOf(spec, judge),
      ...(judge && { judge }),
    };
  });
  if (needed.bytes > MAX.runBlobBytes) {
    throw new UserError(
      `These tests' files take ${formatBytes(needed.bytes)} compressed, and a run holds at most ${formatBytes(MAX.runBlobBytes)}. Split it with --test or --tag.`,
    );
  }
  return { origin: { suites: from }, tests: planned, targets, repeats, cells, blobs: needed, notices };
}

export function assertTrialCountAllowed(trials: number): void {
  if (trials <= MAX.trialsPerRun) return;
  throw new UserError(
    `That makes ${trials} trials, and a run holds at most ${MAX.trialsPerRun}. Split it, or lower -n.`,
  );
}

function canRun(agent: AgentSpec, test: TestSpec): boolean {
  return agent.kind !== 'solution' || test.solutions.some(({ name }) => name === agent.name);
}

function skippedTestNotices({ agent, spec }: Target, tests: LoadedTest[]): string[] {
  const without = tests.filter((test) => !canRun(spec, test.spec)).map((test) => test.spec.name);
  if (without.length === 0 || spec.kind !== 'solution') return [];
  if (without.length === tests.length) {
    const known = tests.flatMap((test) => test.spec.solutions.map(({ name }) => name));
    throw unknownName('solution', spec.name, known, 'A test lists its own under "solutions".');
  }
  return [`${agent} leaves out ${plural(without.length, 'test')} without such a solution: ${shortList(without, 5)}`];
}

function testWarnings(tests: LoadedTest[]): string[] {
  const all = tests.flatMap(({ warnings = [] }) => warnings);
  const more = all.length - SHOWN_WARNINGS;
  return more > 1 ? [...all.slice(0, SHOWN_WARNINGS), `And ${more} more. "validate --static" lists them all.`] : all;
}

function directNotices(tests: LoadedTest[]): string[] {
  const names = tests
    .filter(({ spec }) => spec.steps.some(({ isAnswerOnly, answerFile }) => !isAnswerOnly && !answerFile))
    .map(({ spec }) => spec.name);
  if (names.length === 0) return [];
  return [
    `direct changes no file in ${plural(names.length, 'test')} without an answerFile, so only checks on its answer can pass: ${shortList(names, 5)}`,
  ];
}

function judgeFor({ spec, place }: LoadedTest, { judge }: PlanOptions): ModelSpec | undefined {
  if (!hasRubric(spec)) return undefined;
  if (judge) return judge;
  throw new UserError(`${place} has a rubric, which a model must judge. Add --judge provider/name.`);
}

function blobsOf({ code, image, installFiles, mcp, steps, solutions }: TestSpec): (BlobHash | undefined)[] {
  const actions = [
    ...steps.flatMap((step) => [...step.prepare, ...step.reveal]),
    ...solutions.flatMap((solution) => solution.steps),
  ];
  return [
    code,
    installFiles,
    mcp?.files,
    typeof image === 'object' ? image.context : undefined,
    ...actions.map(({ files }) => files),
  ];
}

/**
 * Returns the test's spec with the run's options applied.
 * Throws if it needs the public network and may not have it.
 */
function applyOptions(
  { spec, place }: LoadedTest,
  { allowNetwork, keepProcesses, limits, control = 'always' }: PlanOptions,
): TestSpec {
  if (
    !allowNetwork &&
    Object.values(spec.network)
      .flat()
      .some((host) => parseHostRule(host)?.host === PUBLIC_HOSTS)
  ) {
    throw new UserError(
      `${place} asks for the public network. Add --allow-network to grant it, or have it name its hosts or ask for none.`,
    );
  }
  return {
    ...spec,
    control,
    steps: limits?.timeoutMs ? spec.steps.map(({ timeoutMs: _, ...step }) => step) : spec.steps,
    keepProcesses: spec.keepProcesses || (spec.grading === 'in-place' && keepProcesses === true),
  };
}
