// `validate --adversary`: an agent writes a wrong solution that passes, and a second run tests its claim.
import { assertPricesKnown } from '@evalfarm/models';
import { type Store, type StoredTrial, spentUsd, storedWorkspace } from '@evalfarm/results';
import { solutionTarget } from '@evalfarm/scheduler';
import {
  BlobSet,
  durationMs,
  type FileSet,
  formatBytes,
  type Limits,
  loadConfig,
  MAX,
  messageOf,
  modelsOf,
  parseInput,
  parseTrace,
  solutionAgent,
  type Target,
  UserError,
} from '@evalfarm/shared';
import { diffHunks } from '@evalfarm/shared/diff';
import { readContents } from '@evalfarm/shared/layers';
import { changesBetween, textOf } from '@evalfarm/shared/workspace';
import { storeFiles } from '@evalfarm/suites';
import {
  adversaryTask,
  type CommandResult,
  commandTest,
  doubtAboutResults,
  isSubmitted,
  readSubmission,
  referenceSteps,
  type Submission,
  saveSolution,
  solutionFolder,
  submittedActions,
} from '@evalfarm/suites/adversary';
import { DEFAULT_ADVERSARY_TIMEOUT, DEFAULT_ADVERSARY_TURNS } from '../defaults.ts';
import { assertKeysSet } from '../planning.ts';
import { resolveTargets } from '../targets/targets.ts';
import {
  FollowUp,
  failedCheck,
  hasPassed,
  type TestTrials,
  type ValidatedTest,
  type ValidationFarm,
  whyReferenceIsUnfit,
  whyUnscored,
} from './follow-up.ts';
import type { AdversaryFinding, AdversaryOptions, AdversarySummary, TestAdversary } from './types.ts';

/** Fewer could not show that a result repeats. */
const MIN_REPEATS = 2;
const SOLUTION_NAME = "the adversary's";

export interface Adversary extends Pick<AdversaryOptions, 'budget' | 'saveWrong'> {
  target: Target;
  /** Of its agent. */
  blobs: BlobSet;
  limits: Pick<Limits, 'maxTurns' | 'timeoutMs' | 'maxCostUsd'>;
}

/** Throws for a model, key or price that is missing, before any trial has run. */
export async function resolveAdversary(model: string, options: AdversaryOptions, cwd: string): Promise<Adversary> {
  const {
    budget,
    saveWrong,
    maxCost,
    maxTurns = DEFAULT_ADVERSARY_TURNS,
    timeout = DEFAULT_ADVERSARY_TIMEOUT,
  } = options;
  const limits = { maxTurns, timeoutMs: parseInput(durationMs, timeout, '--timeout'), maxCostUsd: maxCost };
  const blobs = new BlobSet();
  const { targets } = await resolveTargets({ models: [model] }, loadConfig(cwd), process.env, blobs);
  const models = modelsOf({ targets, tests: [] });
  assertKeysSet(models, cwd);
  if (budget || maxCost) await assertPricesKnown(models, budget ? '--budget' : '--max-cost');
  return { target: targets[0] as Target, blobs, limits, budget, saveWrong };
}

/** A claim that is being tested. The positions are in the second run. */
interface PendingClaim extends Submission {
  test: ValidatedTest;
  trial: string;
  right: string[];
  positions: { checks: number; command: number };
}

/** Adds the results and the problems to each test's `validation`. */
export async function challengeTests(
  farm: ValidationFarm,
  tests: ValidatedTest[],
  adversary: Adversary,
): Promise<AdversarySummary> {
  const { store } = farm;
  using search = new FollowUp(farm, adversary.blobs);
  const examined: ValidatedTest[] = [];
  for (const test of tests) {
    const unfit = await planSearch(search, store, test, adversary);
    if (unfit) record(test, { status: 'skipped', detail: unfit, trial: null, finding: null });
    else examined.push(test);
  }
  const searched = await search.run(adversary.budget);

  using confirmation = new FollowUp(farm);
  const claims: PendingClaim[] = [];
  for (const [position, test] of examined.entries()) {
    const trials = searched.tests[position] as TestTrials;
    const trial = trials.trialsBy(adversary.target.agent)[0] as StoredTrial;
    const found = await submissionOf(store, test, trials, trial);
    if ('status' in found) record(test, { ...found, trial: trial.id, finding: null });
    else claims.push({ ...found, test, trial: trial.id, ...(await planConfirmation(confirmation, farm, test, found)) });
  }
  const confirmed = await confirmation.run();

  for (const claim of claims) {
    const result = await verdictOf(store, claim, confirmed.tests);
    if (result.finding && adversary.saveWrong)
      result.finding.saved = await saveSolution(claim.test.load(), claim.steps).catch((error) => {
        farm.onMessage(`The solution for ${claim.test.validation.test} was not saved: ${messageOf(error)}.`);
        return null;
      });
    record(claim.test, { ...result, trial: claim.trial });
  }
  const runs = [searched.id, confirmed.id].flatMap((id) => id ?? []);
  return {
    model: adversary.target.model as string,
    runs,
    findings: tests.filter(({ validation }) => validation.adversary?.finding).length,
    spentUsd: runs.reduce((sum, run) => sum + spentUsd(store, run), 0),
  };
}

function record({ validation }: ValidatedTest, result: TestAdversary): void {
  const { status, detail, finding } = result;
  validation.adversary = result;
  if (finding) validation.problems.push(`the adversary's solution passes every check, and breaks "${finding.clause}"`);
  if (status === 'error') validation.problems.push(`the adversary has no verdict: ${detail}`);
}

/** Returns why the test is left out, if it is. */
async function planSearch(
  search: FollowUp,
  store: Store,
  validated: ValidatedTest,
  { target, limits }: Adversary,
): Promise<string | undefined> {
  const test = validated.load();
  const unfit = whyReferenceIsUnfit(validated);
  if (unfit) return unfit;
  if (test.spec.steps.every(({ isAnswerOnly }) => isAnswerOnly))
    return 'it checks only an answer, which no command can show';
  const own = new BlobSet();
  try {
    const task = await adversaryTask(test, (hash) => store.blob(hash), own);
    search.add({ ...task, limits: { ...test.limits, ...limits } }, [target], { own });
    return undefined;
  } catch (error) {
    if (error instanceof UserError) return error.message;
    throw error;
  }
}

type NoFinding = Pick<TestAdversary, 'status' | 'detail'>;

async function submissionOf(
  store: Store,
  test: ValidatedTest,
  { stored }: TestTrials,
  trial: StoredTrial,
): Promise<Submission | NoFinding> {
  const { result } = trial;
  if (result?.outcome.status !== 'scored') return { status: 'error', detail: whyUnscored(trial) ?? null };
  const workspace = await storedWorkspace(store, stored, result);
  if (!workspace) return { status: 'error', detail: 'its snapshot was too large to store' };
  const entries = [...workspace.after].filter(
    ([path, { type }]) => isSubmitted(path) && (type === 'file' || type === 'symlink'),
  );
  if (entries.reduce((sum, [, { size }]) => sum + size, 0) > MAX.testFilesBytes || entries.length > MAX.files)
    return {
      status: 'unconfirmed',
      detail: `its solution is over ${formatBytes(MAX.testFilesBytes)} or ${MAX.files} files`,
    };
  const contentOf = await readContents(entries.map(([, entry]) => entry));
  const files: FileSet = new Map();
  for (const [path, entry] of entries) {
    const { linkTo, mode } = entry;
    files.set(path, linkTo ? { linkTo } : { bytes: contentOf(entry) as Buffer, executable: (mode & 0o100) > 0 });
  }
  const { ended } = result.outcome;
  try {
    const detail = ended === 'end_turn' ? null : `it ended with ${ended}`;
    return readSubmission(files, test.load().spec) ?? { status: 'none', detail };
  } catch (error) {
    if (error instanceof UserError) return { status: 'unconfirmed', detail: error.message };
    throw error;
  }
}

/** Adds the test itself, for the adversary's solution, and the claim's command, for that and each right solution. */
async function planConfirmation(
  confirmation: FollowUp,
  { planOptions }: ValidationFarm,
  validated: ValidatedTest,
  { claim, steps }: Submission,
): Promise<Pick<PendingClaim, 'right' | 'positions'>> {
  const test = validated.load();
  const options = { own: new BlobSet(), repeats: Math.max(planOptions.repeats, MIN_REPEATS) };
  const stored = await Promise.all(
    steps.map(async ({ files, run }) => ({ files: await storeFiles(files, options.own, test.place), run })),
  );
  const right = test.spec.solutions.filter(
    (one) => one.right && validated.trialsBy(solutionAgent(one.name)).every(hasPassed),
  );
  const solutions = [...right, { name: SOLUTION_NAME, right: false, steps: submittedActions(test.spec, stored) }];
  const spec = { ...test.spec, solutions };
  const checks = confirmation.add({ ...test, spec }, [solutionTarget(SOLUTION_NAME)], options);
  const command = confirmation.add(
    { ...test, spec: commandTest(spec, claim, options.own) },
    solutions.map(({ name }) => solutionTarget(name)),
    options,
  );
  return { right: right.map(({ name }) => name), positions: { checks, command } };
}

async function verdictOf(
  store: Store,
  pending: PendingClaim,
  tests: TestTrials[],
): Promise<Omit<TestAdversary, 'trial'>> {
  const { claim, right, positions } = pending;
  const trialsOf = (position: number, names: string[]): StoredTrial[] =>
    names.flatMap((name) => tests[position]?.trialsBy(solutionAgent(name)) ?? []);
  const graded = trialsOf(positions.checks, [SOLUTION_NAME]);
  const [withRight, withOwn] = [trialsOf(positions.command, right), trialsOf(positions.command, [SOLUTION_NAME])];

  const failed = graded.find((trial) => !whyUnscored(trial) && !hasPassed(trial));
  if (failed) return { status: 'unconfirmed', detail: `its solution fails "${failedCheck(failed)}"`, finding: null };
  const error = [...graded, ...withRight, ...withOwn].map(whyUnscored).find(Boolean);
  if (error) return { status: 'error', detail: error, finding: null };

  const resultOf = ({ result }: StoredTrial): CommandResult | undefined => {
    const run = parseTrace(store.blob(result?.trace ?? '')).acts.find(({ step }) => step === claim.step)?.run;
    return run && { stdout: run.stdout, exitCode: run.exitCode };
  };
  const [expected, actual] = [withRight.map(resultOf), withOwn.map(resultOf)];
  const doubt = doubtAboutResults(expected, actual);
  if (doubt) return { status: 'unconfirmed', detail: doubt, finding: null };
  const finding = {
    ...claim,
    expected: expected[0] as CommandResult,
    actual: actual[0] as CommandResult,
    rightSolutions: right,
    changes: await changesOf(store, pending),
    trial: (graded[0] as StoredTrial).id,
    saved: null,
  };
  return { status: 'confirmed', detail: null, finding };
}

async function changesOf(store: Store, { test, steps }: PendingClaim): Promise<AdversaryFinding['changes']> {
  const reference = await referenceSteps(test.load().spec, (hash) => store.blob(hash));
  return changesBetween(solutionFolder(reference), solutionFolder(steps)).map(({ path, before, after }) => {
    const [old, text] = [textOf(before), textOf(after)];
    return { path, diff: old === undefined || text === undefined ? [] : diffHunks(old, text) };
  });
}
