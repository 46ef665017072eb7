import {
  allServicesOf,
  type BlobHash,
  type BlobHolder,
  BlobSet,
  blobsOfServices,
  definitionOf,
  hasRubric,
  hostsOfAgentContainer,
  interner,
  judgeOf,
  type Limits,
  MAX,
  type ModelSpec,
  type Origin,
  type Plan,
  type PlannedTest,
  type ProtocolName,
  PUBLIC_HOSTS,
  parseHostRule,
  plural,
  REFERENCE,
  shortList,
  type Target,
  type TestSpec,
  UserError,
  unknownName,
} from '@evalfarm/shared';
import type { LoadedSuites, LoadedTest, SelectedTests } from '@evalfarm/suites';

export interface PlanOptions {
  repeats: number;
  /** These override the tests' own limits. */
  limits?: Partial<Limits>;
  allowNetwork?: boolean;
  /** Leaves the agent's processes running, in every test that is graded in place. */
  keepProcesses?: boolean;
  control?: TestSpec['control'];
  judge?: ModelSpec;
  /** The protocols that the judge speaks, if they are known. */
  judgeProtocols?: ProtocolName[];
}

const SHOWN_WARNINGS = 5;

/** Plans tests that are all in memory. */
export function planRun({ tests, blobs, from }: LoadedSuites, targets: Target[], options: PlanOptions): Plan {
  const planner = new Planner(options, new BlobSet(), runsSolution(targets));
  planner.keep(agentFiles(targets), blobs);
  for (const test of tests) planner.add({ test, blobs });
  return planner.finish(targets, from);
}

/** Reads the tests one by one, and moves the blobs that the run needs to `into`. `agentBlobs` are those of the targets. */
export async function planSelection(
  selected: SelectedTests,
  { targets, agentBlobs = new BlobSet() }: { targets: Target[]; agentBlobs?: BlobSet },
  options: PlanOptions,
  into: BlobHolder,
): Promise<Plan> {
  // Only a solution's target may leave tests out, so most runs that are too large are refused before any test is read.
  const solutions = targets.flatMap(({ spec }) => (spec.kind === 'solution' ? spec.name : []));
  let trials = selected.count * (targets.length - solutions.length) * options.repeats;
  assertTrialCountAllowed(trials, solutions.length > 0);

  const planner = new Planner(options, into, runsSolution(targets));
  planner.keep(agentFiles(targets), agentBlobs);
  let unread = selected.count;
  for await (const compiled of selected.compile()) {
    trials += compiled.test.spec.solutions.filter(({ name }) => solutions.includes(name)).length * options.repeats;
    assertTrialCountAllowed(trials, --unread > 0);
    planner.add(compiled);
  }
  const plan = withCannotRun(planner.finish(targets, selected.from), selected);
  return { ...plan, notices: [...plan.notices, ...selected.notes.notices()] };
}

/** Adds to a plan's origin. `jobVersion` is the first format whose schedulers keep what is added. */
export function withOrigin(plan: Plan, added: Origin, jobVersion = 1): Plan {
  return { ...plan, origin: { ...plan.origin, ...added }, jobVersion: Math.max(plan.jobVersion ?? 1, jobVersion) };
}

/** A scheduler of format 2 would drop the list, and its reports would then pass over those tests. */
export function withCannotRun(plan: Plan, { notes: { cannotRun } }: SelectedTests): Plan {
  return cannotRun.length === 0 ? plan : withOrigin(plan, { cannotRun }, 3);
}

/** Makes a plan test by test, and keeps in memory only what the plan and its notices need of each. */
export class Planner {
  private readonly tests: PlannedTest[] = [];
  /** The names of each test's solutions. */
  private readonly solutions: string[][] = [];
  private readonly withoutAnswerFile: string[] = [];
  private readonly warnings: string[] = [];
  private readonly intern = interner();
  private jobVersion = 1;

  constructor(
    private readonly options: PlanOptions,
    private readonly blobs: BlobHolder,
    private readonly runsSolution: (name: string) => boolean,
  ) {}

  add({ test: loaded, blobs }: { test: LoadedTest; blobs: Pick<BlobHolder, 'get'> }): void {
    const { options, intern } = this;
    const test = withPreferredNetwork(loaded, options);
    const { suite, tags, spec, warnings = [] } = test;
    const judge = judgeFor(test, options);
    const applied = applyOptions(test, options);
    const own = new BlobSet();
    const stored = own.addText(JSON.stringify(applied));
    this.keep([stored], own);
    // Solutions that neither a target nor the control runs need not be stored or sent.
    const solutions = spec.solutions.filter(({ name }) => name === REFERENCE || this.runsSolution(name));
    this.keep(blobsOf({ ...spec, solutions }), blobs);
    const planned = {
      suite: intern(suite),
      // A copy, since a name that a parser cut out of a file would keep the whole file in memory.
      name: structuredClone(spec.name),
      tags: intern(tags),
      spec: stored,
      limits: intern({ ...test.limits, ...options.limits }),
      definition: definitionOf(applied, judge),
    };
    this.tests.push(judge ? { ...planned, judge } : planned);
    this.solutions.push(intern(spec.solutions.map(({ name }) => name)));
    if (spec.steps.some(({ isAnswerOnly, answerFile }) => !isAnswerOnly && !answerFile))
      this.withoutAnswerFile.push(planned.name);
    this.warnings.push(...warnings);
    this.jobVersion = Math.max(this.jobVersion, spec.jobVersion ?? 1);
  }

  keep(hashes: (BlobHash | undefined)[], from: Pick<BlobHolder, 'get'>): void {
    for (const hash of hashes) if (hash) this.blobs.set(hash, from.get(hash) as Buffer);
  }

  /** `repeatsOf` gives 0 for a cell that is left out. */
  finish(
    targets: Target[],
    suites: Origin['suites'],
    repeatsOf = (test: number, target: Target): number => (this.canRun(test, target) ? this.options.repeats : 0),
  ): Plan {
    const { tests, blobs, jobVersion, options } = this;
    const notices = targets.flatMap((target) => this.skippedTestNotices(target));
    if (targets.some(({ spec }) => spec.kind === 'direct')) notices.push(...directNotices(this.withoutAnswerFile));
    notices.push(...shownWarnings(this.warnings));
    if (options.judge && !judgeOf({ tests }))
      notices.push('The judge is not used, since no test has a rubric or a verifier that asks for one.');
    const cells: Plan['cells'] = [];
    for (const test of tests.keys()) {
      for (const [target, one] of targets.entries()) {
        const repeats = repeatsOf(test, one);
        if (repeats > 0) cells.push({ test, target, repeats });
      }
    }
    assertTrialCountAllowed(cells.reduce((sum, { repeats }) => sum + repeats, 0));
    return { origin: { suites }, tests, targets, repeats: options.repeats, cells, blobs, notices, jobVersion };
  }

  private canRun(test: number, { spec }: Target): boolean {
    return spec.kind !== 'solution' || this.solutions[test]?.includes(spec.name) === true;
  }

  private skippedTestNotices(target: Target): string[] {
    const without = this.tests.filter((_, test) => !this.canRun(test, target)).map(({ name }) => name);
    if (without.length === 0 || target.spec.kind !== 'solution') return [];
    if (without.length === this.tests.length)
      throw unknownName(
        'solution',
        target.spec.name,
        this.solutions.flat(),
        'A test lists its own under "solutions", and a Harbor task has solution/solve.sh.',
      );
    return [
      `${target.agent} leaves out ${plural(without.length, 'test')} without such a solution: ${shortList(without, 5)}`,
    ];
  }
}

/** `mayBeMore` says that not all tests have been counted. */
export function assertTrialCountAllowed(trials: number, mayBeMore = false): void {
  if (trials <= MAX.trialsPerRun) return;
  throw new UserError(
    `That makes ${trials} trials${mayBeMore ? ' or more' : ''}, and a run holds at most ${MAX.trialsPerRun}. Split it, or lower -n.`,
  );
}

function runsSolution(targets: Target[]): (name: string) => boolean {
  return (name) => targets.some(({ spec }) => spec.kind === 'solution' && spec.name === name);
}

function agentFiles(targets: Target[]): (BlobHash | undefined)[] {
  return targets.map(({ spec }) => ('files' in spec ? spec.files : undefined));
}

function shownWarnings(all: string[]): string[] {
  const more = all.length - SHOWN_WARNINGS;
  return more > 1 ? [...all.slice(0, SHOWN_WARNINGS), `And ${more} more. "validate --static" lists them all.`] : all;
}

function directNotices(names: string[]): string[] {
  if (names.length === 0) return [];
  return [
    `direct changes no file in ${plural(names.length, 'test')} without an answerFile, so only checks on its answer can pass: ${shortList(names, 5)}`,
  ];
}

function withPreferredNetwork(test: LoadedTest, { allowNetwork }: PlanOptions): LoadedTest {
  if (!(allowNetwork && test.gradingPrefersNetwork)) return test;
  return { ...test, spec: { ...test.spec, network: { ...test.spec.network, grading: [PUBLIC_HOSTS] } } };
}

function judgeFor({ spec, place }: LoadedTest, { judge, judgeProtocols }: PlanOptions): ModelSpec | undefined {
  const callers = spec.steps.flatMap((step) => step.judge ?? []);
  if (callers.length === 0 && !hasRubric(spec)) return undefined;
  const need = callers.length > 0 ? 'a verifier that asks for a model' : 'a rubric, which a model must judge';
  if (!judge) throw new UserError(`${place} has ${need}. Add --judge provider/name.`);
  const unserved = callers.find(({ protocols }) => judgeProtocols?.every((one) => !protocols.includes(one)));
  if (!unserved) return judge;
  throw new UserError(
    `${place} has a verifier that calls its model over ${unserved.protocols.join(' or ')}, and the judge speaks ${judgeProtocols?.join(' and ')}. Choose another --judge.`,
  );
}

function blobsOf(spec: TestSpec): (BlobHash | undefined)[] {
  const { code, image, installFiles, mcp, steps, solutions } = spec;
  const actions = [
    ...steps.flatMap((step) => [...step.prepare, ...(step.verifier?.prepare ?? []), ...step.reveal]),
    ...solutions.flatMap((solution) => solution.steps),
  ];
  return [
    code,
    installFiles,
    mcp?.files,
    ...allServicesOf(spec).flatMap(blobsOfServices),
    ...[image, ...steps.map(({ verifier }) => verifier?.image)].map((one) =>
      typeof one === 'object' ? one.context : undefined,
    ),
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
    [...hostsOfAgentContainer(spec), ...spec.network.grading].some((host) => parseHostRule(host)?.host === PUBLIC_HOSTS)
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
