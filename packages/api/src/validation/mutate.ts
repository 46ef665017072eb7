// `validate --mutate`: runs small faulty versions of each reference, to see which the checks let through.
import type { StoredTrial } from '@evalfarm/results';
import { solutionTarget } from '@evalfarm/scheduler';
import { type Action, type AttemptResult, REFERENCE, solutionAgent, type TestSpec } from '@evalfarm/shared';
import { DEFAULT_SEED, type LoadedTest, referenceActions } from '@evalfarm/suites';
import type { EquivalentMutant } from '@evalfarm/suites/authoring';
import {
  chooseMutants,
  harmlessMutations,
  type Mutant,
  mutantActions,
  mutantId,
  NOT_APPLIED,
} from '@evalfarm/suites/mutation';
import { DEFAULT_MUTANTS } from '../defaults.ts';
import type { SubsetOptions } from '../options.ts';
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
import type { MutantCounts, MutantResult, MutateOptions, MutationSummary } from './types.ts';
import { writtenCode } from './written-code.ts';

/** The reference with a comment added. If that fails, so would any mutant, whatever its fault. */
const HARMLESS = 'harmless-change';
/** The time for one command, from the time that the reference took for all of them. */
const TIME_LIMIT = { factor: 2, extraMs: 1000 };
const SCRIPT_LIMIT = { factor: 3, extraMs: 10_000 };

/** All that the report needs of a mutant, which is not its file's text. */
type PlannedMutant = Pick<Mutant, 'id' | 'name' | 'line' | 'diff'>;

interface Planned {
  mutants: PlannedMutant[];
  marks: EquivalentMutant[];
  possible: number;
  /** In the run. Undefined for a test without mutants. */
  position?: number;
}

/** Adds the results and the problems to each test's `validation`. */
export async function mutateTests(
  farm: ValidationFarm,
  tests: ValidatedTest[],
  options: MutateOptions & SubsetOptions,
): Promise<MutationSummary> {
  using followUp = new FollowUp(farm);
  const planned = new Map<ValidatedTest, Planned | string>();
  for (const test of tests) planned.set(test, await planMutants(farm, followUp, test, options));
  const run = await followUp.run();

  for (const [{ validation }, plan] of planned) {
    const { mutants, skipped, problems } =
      typeof plan === 'string' ? skip(plan) : assess(plan, run.tests[plan.position ?? -1]);
    const possible = typeof plan === 'string' ? 0 : plan.possible;
    validation.mutation = { ...countsOf(mutants), possible, skipped, mutants };
    validation.problems.push(...problems);
  }
  const counts = countsOf(tests.flatMap(({ validation }) => validation.mutation?.mutants ?? []));
  return { run: run.id, ...counts, problem: shortfall(counts, options.minKilled) };
}

/** Returns a string that says why, if the test cannot be mutated. */
async function planMutants(
  farm: ValidationFarm,
  followUp: FollowUp,
  validated: ValidatedTest,
  { mutants: count = DEFAULT_MUTANTS, seed = DEFAULT_SEED }: MutateOptions & SubsetOptions,
): Promise<Planned | string> {
  const unfit = whyReferenceIsUnfit(validated);
  if (unfit) return unfit;
  const test = validated.load();
  const { spec, equivalentMutants: marks = [] } = test;
  const reference = spec.solutions.filter(({ name }) => name === REFERENCE);
  const actions = referenceActions(spec);
  const results = validated.trialsBy(REFERENCE).map(({ result }) => result as AttemptResult);
  const files = await writtenCode(farm.store, validated.stored, spec, {
    actions,
    result: results[0] as AttemptResult,
  });
  if (typeof files === 'string') return files;

  const { mutants, possible, unparsed } = chooseMutants(files, { count, seed, marks });
  for (const path of unparsed) farm.onMessage(`${spec.name}: ${path} is not mutated, since it could not be parsed.`);
  if (mutants.length === 0) return { mutants, marks, possible };
  if (spec.keepProcesses && mutants.some(({ file, firstStep }) => file.versions[firstStep]?.isFromScript))
    return "its reference's script writes the code and may leave it running, so give that code as files";

  const harmless = harmlessMutations([...new Set(mutants.map(({ file }) => file))]);
  const solutions = [
    { name: HARMLESS, right: true, steps: mutantActions(actions, harmless) },
    ...mutants.map((one, index) => ({
      name: mutantSolution(index),
      right: false,
      steps: mutantActions(actions, [one]),
    })),
  ];
  const position = followUp.add(
    quickTest({ ...test, spec: { ...spec, solutions: [...reference, ...solutions] } }, actions, results),
    solutions.map(({ name }) => solutionTarget(name)),
  );
  return { mutants: mutants.map(({ id, name, line, diff }) => ({ id, name, line, diff })), marks, possible, position };
}

/** The tests share these names, so that a run has few targets. */
function mutantSolution(index: number): string {
  return `mutant-${index + 1}`;
}

/** The same test, made to say as cheaply as it can whether a solution passes. */
function quickTest(test: LoadedTest, actions: Action[], reference: AttemptResult[]): LoadedTest {
  const { spec, limits } = test;
  const limitFrom = (phase: 'agentMs' | 'gradingMs', { factor, extraMs }: typeof TIME_LIMIT): number =>
    Math.ceil(factor * Math.min(...reference.map(({ times, durationMs }) => times?.[phase] ?? durationMs)) + extraMs);
  const [failFastMs, scriptMs] = [limitFrom('gradingMs', TIME_LIMIT), limitFrom('agentMs', SCRIPT_LIMIT)];
  const steps = spec.steps.map((step) => ({
    ...step,
    maxIterations: 1,
    timeoutMs: Math.min(step.timeoutMs ?? limits.timeoutMs, scriptMs),
  }));
  return {
    ...test,
    limits: { ...limits, checkTimeoutMs: Math.min(limits.checkTimeoutMs, failFastMs) },
    spec: { ...spec, steps, failFastMs, grading: staysFresh(spec, actions) ? 'in-place' : spec.grading },
  };
}

/** If only files are copied into the agent's container, a second one for grading would be just the same. */
function staysFresh(
  { steps, network, services, mcp, runsEntrypoint, gradesPatch }: TestSpec,
  actions: Action[],
): boolean {
  const hasScript = [...steps.flatMap(({ prepare }) => prepare), ...actions].some(({ run, folder }) => run || folder);
  const hasHosts = network.agent.length + network.grading.length > 0;
  return steps.length === 1 && !(hasScript || hasHosts || services || mcp || runsEntrypoint || gradesPatch);
}

interface Assessment {
  mutants: MutantResult[];
  skipped: string | null;
  problems: string[];
}

function skip(skipped: string, problems: string[] = []): Assessment {
  return { mutants: [], skipped, problems };
}

function assess({ mutants: planned, marks }: Planned, trials: TestTrials | undefined): Assessment {
  const ids = new Set(planned.map(({ id }) => id));
  const stale = marks
    .filter((mark) => !ids.has(mutantId(mark)))
    .map((mark) => `no mutant matches the mark ${describe(mark)}. Remove it, or copy it again from the survivor`);
  if (!trials) return skip('its reference writes no Python, JavaScript or TypeScript that can be mutated', stale);

  const trialOf = (solution: string): StoredTrial => trials.trialsBy(solutionAgent(solution))[0] as StoredTrial;
  const harmless = trialOf(HARMLESS);
  const error = errorOf(harmless);
  if (error) return skip('its mutants could not be run', [...stale, `its mutants have no verdict: ${error}`]);
  if (!hasPassed(harmless))
    return skip(
      `adding a mere comment to the reference fails "${failedCheck(harmless)}" (trial ${harmless.id})`,
      stale,
    );

  const reasons = new Map(marks.map((mark) => [mutantId(mark), mark.reason]));
  const mutants = planned.map(({ id, name, line, diff }, index): MutantResult => {
    const trial = trialOf(mutantSolution(index));
    return { id, mark: name, line, diff, ...verdictOf(trial, reasons.get(id)), trial: trial.id };
  });
  const disproved = mutants
    .filter(({ id, status }) => status === 'killed' && reasons.has(id))
    .map(({ mark, detail }) => `the mutant ${describe(mark)} is marked as equivalent, but fails "${detail}"`);
  const errors = mutants.filter(({ status }) => status === 'error');
  const unknown = errors
    .slice(0, 1)
    .map(({ detail, trial }) => `${errors.length} of its mutants got no verdict, such as trial ${trial}: ${detail}`);
  return { mutants, skipped: null, problems: [...stale, ...disproved, ...unknown] };
}

function describe({ file, from, to }: MutantResult['mark']): string {
  return `${JSON.stringify(from)} → ${JSON.stringify(to)} in ${file}`;
}

function verdictOf(trial: StoredTrial, reason: string | undefined): Pick<MutantResult, 'status' | 'detail'> {
  const error = errorOf(trial);
  if (error) return { status: 'error', detail: error };
  if (!hasPassed(trial)) return { status: 'killed', detail: failedCheck(trial) };
  return reason ? { status: 'equivalent', detail: reason } : { status: 'survived', detail: null };
}

function errorOf(trial: StoredTrial): string | undefined {
  return whyUnscored(trial) ?? trial.result?.notes.find((note) => note.includes(NOT_APPLIED));
}

function countsOf(mutants: MutantResult[]): MutantCounts {
  const count = (wanted: MutantResult['status']): number => mutants.filter(({ status }) => status === wanted).length;
  const [killed, survived] = [count('killed'), count('survived')];
  const shareKilled = killed + survived > 0 ? killed / (killed + survived) : null;
  return { killed, survived, equivalent: count('equivalent'), errors: count('error'), shareKilled };
}

function shortfall({ killed, survived, shareKilled }: MutantCounts, minKilled: number | undefined): string | null {
  if (minKilled === undefined) return null;
  if (shareKilled === null) return 'no mutant was killed or survived, so --min-killed is not met';
  return shareKilled < minKilled
    ? `${killed} of ${killed + survived} mutants killed is below --min-killed ${minKilled}`
    : null;
}
