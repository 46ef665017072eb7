import {
  type AgentSpec,
  type BlobHash,
  BlobSet,
  formatBytes,
  type Limits,
  MAX,
  PUBLIC_HOSTS,
  parseHostRule,
  plural,
  someOf,
  type TestSpec,
  UserError,
  unknownName,
} from '@evalfarm/shared';
import { type Definition, definitionOf } from './definition.ts';
import type { LoadedTest } from './suites/compile.ts';
import type { LoadedSuites } from './suites/load.ts';
import type { Target } from './targets/targets.ts';

export interface PlannedTest {
  suite: string;
  name: string;
  tags: string[];
  spec: BlobHash;
  limits: Limits;
  /** Null where the results were imported without one. */
  definition: Definition | null;
}

/** Where a run came from. */
export interface Origin {
  /** As they were named, and where. A regrade loads them again. */
  suites?: { names: string[]; cwd: string };
  regradeOf?: string;
  /** The name of the file. */
  importedFrom?: string;
  /** For ai-eval: its folder, and the paths that are put back for grading. */
  project?: { folder: string; fixtures: string[] };
}

export interface Layout {
  origin?: Origin;
  tests: PlannedTest[];
  targets: Target[];
  repeats: number;
  /** The pairs of a test and a target that can run, by their positions. */
  cells: { test: number; target: number; repeats: number }[];
}

/** Everything that a run needs, with nothing left to read from the suites. */
export interface Plan extends Layout {
  blobs: BlobSet;
  /** What was left out, for the user to see. */
  notices: string[];
}

export interface PlanOptions {
  repeats: number;
  /** In place of the tests' own. */
  limits?: Partial<Limits>;
  allowNetwork?: boolean;
  /** For every test that is graded in place. */
  keepProcesses?: boolean;
}

export function planRun({ tests, blobs, from }: LoadedSuites, targets: Target[], options: PlanOptions): Plan {
  const { repeats, limits } = options;
  const notices = targets.flatMap((target) => leftOut(target, tests));
  const cells = tests.flatMap(({ spec }, test) =>
    targets.flatMap((one, target) => (canRun(one.spec, spec) ? [{ test, target, repeats }] : [])),
  );
  demandFewTrials(cells.length * repeats);

  // Tests that were not selected, and solutions that no target runs, need not be stored or sent.
  const needed = new BlobSet();
  const keep = (hash: BlobHash | undefined): void => void (hash && needed.set(hash, blobs.get(hash) as Buffer));
  for (const { spec } of targets) if (spec.kind === 'command') keep(spec.files);
  const planned = tests.map((test) => {
    const solutions = test.spec.solutions.filter(({ name }) =>
      targets.some(({ spec }) => spec.kind === 'solution' && spec.name === name),
    );
    for (const hash of blobsOf({ ...test.spec, solutions })) keep(hash);
    const { suite, tags, spec } = test;
    return {
      suite,
      name: spec.name,
      tags,
      spec: needed.addText(JSON.stringify(adjusted(test, options))),
      limits: { ...test.limits, ...limits },
      definition: definitionOf(spec),
    };
  });
  if (needed.bytes > MAX.runBlobBytes) {
    throw new UserError(
      `These tests' files take ${formatBytes(needed.bytes)} compressed, and a run holds at most ${formatBytes(MAX.runBlobBytes)}. Split it with --test or --tag.`,
    );
  }
  return { origin: { suites: from }, tests: planned, targets, repeats, cells, blobs: needed, notices };
}

export function demandFewTrials(trials: number): void {
  if (trials <= MAX.trialsPerRun) return;
  throw new UserError(
    `That makes ${trials} trials, and a run holds at most ${MAX.trialsPerRun}. Split it, or lower -n.`,
  );
}

function canRun(agent: AgentSpec, test: TestSpec): boolean {
  return agent.kind !== 'solution' || test.solutions.some(({ name }) => name === agent.name);
}

function leftOut({ agent, spec }: Target, tests: LoadedTest[]): string[] {
  const without = tests.filter((test) => !canRun(spec, test.spec)).map((test) => test.spec.name);
  if (without.length === 0 || spec.kind !== 'solution') return [];
  if (without.length === tests.length) {
    const known = tests.flatMap((test) => test.spec.solutions.map(({ name }) => name));
    throw unknownName('solution', spec.name, known, 'A test lists its own under "solutions".');
  }
  return [`${agent} leaves out ${plural(without.length, 'test')} without such a solution: ${someOf(without, 5)}`];
}

function blobsOf({ code, image, mcp, steps, solutions }: TestSpec): (BlobHash | undefined)[] {
  const actions = [
    ...steps.flatMap((step) => [...step.prepare, ...step.reveal]),
    ...solutions.flatMap((solution) => solution.steps),
  ];
  return [
    code,
    mcp?.files,
    typeof image === 'object' ? image.context : undefined,
    ...actions.map(({ files }) => files),
  ];
}

/** A test with what the command line says in place of its own. */
function adjusted({ spec, place }: LoadedTest, { allowNetwork, keepProcesses, limits }: PlanOptions): TestSpec {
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
    steps: limits?.timeoutMs ? spec.steps.map(({ timeoutMs: _, ...step }) => step) : spec.steps,
    keepProcesses: spec.keepProcesses || (spec.grading === 'in-place' && keepProcesses === true),
  };
}
