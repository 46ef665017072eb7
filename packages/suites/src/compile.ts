import { dirname, join, posix, resolve } from 'node:path';
import {
  type BlobHash,
  type BlobSet,
  DEFAULT_USER,
  DEFAULT_WORKDIR,
  type FileSet,
  type Limits,
  type StepSpec,
  shellQuote,
  type TestSpec,
  UserError,
  unknownName,
} from '@evalfarm/shared';
import type { EquivalentMutant } from './authoring/types.ts';
import { excludedFromImage, storeBuildContext } from './dockerfile.ts';
import { fileWarnings } from './file-warnings.ts';
import { inlineFiles, overlay, readFolder, storeFiles } from './files.ts';
import { readsOnlyAnswer } from './formats/check-data.ts';
import { newRepository } from './git/new-repository.ts';
import { filesForInstall } from './manifests.ts';
import { referenceFiles } from './reference-files.ts';
import { repositoryFiles } from './repository-files.ts';
import { rubricOf } from './rubric-schema.ts';
import type { StepInput, TestInput } from './schema.ts';
import { compileServices } from './services/compile.ts';
import { loadSolutions } from './solutions.ts';

export interface LoadedTest {
  suite: string;
  /** Where the test is defined, for messages. */
  place: string;
  /** The suite's file, for a test in evalfarm's own fields. */
  file?: string;
  tags: string[];
  limits: Limits;
  spec: TestSpec;
  /** The workspace may start with a git repository, which `validate` searches for the solution. */
  mayHaveHistory: boolean;
  /** Checks that evalfarm adds itself, or that are known to be able to fail. `validate` does not require a solution that fails them. */
  builtInChecks: string[];
  /** Not in the spec, so that a mark changes no hash. */
  equivalentMutants?: EquivalentMutant[];
  /** The checks get the public network if the run allows it, and otherwise do without. */
  gradingPrefersNetwork?: boolean;
  /** What its author should know, though the test can run. */
  warnings?: string[];
  /** The fields of a Harbor task that neither Harbor nor evalfarm knows. */
  ignoredFields?: string[];
}

export interface TestSource {
  suite: string;
  place: string;
  file: string;
  /** For a test that is a folder: that folder, which holds files/, hidden/, mcp/ and solutions/. */
  folder?: string;
  code: BlobHash;
}

/** Turns a test as written into plain data, and adds its files to `blobs`. */
export async function compileTest(test: TestInput, source: TestSource, blobs: BlobSet): Promise<LoadedTest> {
  const { suite, place, file, folder, code } = source;
  const store = (files: FileSet): Promise<BlobHash | undefined> => storeFiles(files, blobs, place);
  const onDisk = (name: string): FileSet => (folder ? readFolder(join(folder, name)) : new Map());

  const committed = await repositoryFiles(test, source);
  const inFolder = onDisk('files');
  const files = overlay(committed?.files ?? new Map(), inFolder, inlineFiles(test.files));
  const hidden = overlay(
    pickFiles(files, test.fixtures, `${place}: fixtures`),
    onDisk('hidden'),
    inlineFiles(test.hidden),
  );
  const setUpScript = test.setup && `set -e; ${test.setup}`;
  // The commit includes the test's own files, so that the agent's `git diff` starts empty.
  const setUp = committed
    ? [{ files: await store(files) }, { files: await store(newRepository(files)), run: setUpScript }]
    : [{ files: await store(files), run: setUpScript }];
  const installFiles = test.install && (await store(filesForInstall(test.install, files, test.installFiles, place)));
  const written = await loadSolutions(test, files, folder, place);
  const steps = await Promise.all(
    test.steps.map(async (step, index): Promise<StepSpec> => {
      const { prompt, answerFile, run, data, checks, feedback } = step;
      const stepHidden = overlay(hidden, inlineFiles(step.hidden));
      return {
        prepare: index === 0 ? setUp : [],
        prompt,
        answerFile,
        reveal: [{ files: await store(withNeededFiles(stepHidden, files, checks, place)) }],
        run,
        checks: Object.entries(checks).map(([name, { weight, rubric }]) => ({
          name,
          weight,
          rubric: rubric === undefined ? undefined : rubricOf(rubric),
        })),
        data: usesReference(step)
          ? { ...data, referenceFiles: referenceFiles(written, index, { starting: files, hidden: stepHidden }, place) }
          : data,
        isAnswerOnly: readsOnlyAnswer(data) || undefined,
        maxIterations: feedback?.maxIterations ?? 1,
      };
    }),
  );
  if (test.grading === 'in-place') assertNoPromptAfterHiddenFiles(steps, place);

  const solutions = await Promise.all(
    written.map(async (solution) => ({
      ...solution,
      steps: await Promise.all(
        solution.steps.map(async (action) => ({ files: await store(action.files), run: action.run })),
      ),
    })),
  );
  const contextOf = (dockerfile: string): Promise<BlobHash> =>
    storeBuildContext(dockerfile, place, blobs, excludedFromImage(file, dockerfile));
  const imageOf = async (written: TestInput['image']): Promise<TestSpec['image']> =>
    typeof written === 'object' ? { context: await contextOf(resolve(dirname(file), written.dockerfile)) } : written;
  const image = await imageOf(test.image);
  const services = await compileServices(test, place, { store, imageOf });

  const servers = Object.entries(test.mcpServers);
  const mcp = {
    files: await store(
      overlay(onDisk('mcp'), ...servers.map(([, server]) => inlineFiles('url' in server ? {} : server.files))),
    ),
    servers: servers.map(([name, server]) =>
      'url' in server
        ? { name, ...server }
        : { name, env: server.env, command: [server.command, ...server.args.map(shellQuote)].join(' ') },
    ),
  };

  const { name, install, setup, network, hostedTools, grading, keepProcesses, tags, limits } = test;
  const spec = {
    name,
    code,
    steps,
    solutions,
    image,
    // In the script, the patterns are part of the test's definition. The files themselves are already.
    install: test.installFiles.length > 0 ? `${install}\n# ${JSON.stringify(test.installFiles)}` : install,
    ...(installFiles && { installFiles, jobVersion: 3 }),
    ...(services && { services, jobVersion: 3 }),
    ...(servers.some(([, server]) => 'url' in server) && { jobVersion: 3 }),
    ...(test.steps.some(usesReference) && { jobVersion: 4 }),
    workdir: DEFAULT_WORKDIR,
    user: test.user ?? DEFAULT_USER,
    network,
    hostedTools,
    grading,
    keepProcesses,
  };
  const mayHaveRepository =
    Boolean(setup ?? install ?? image) || [...files.keys()].some((path) => /(^|\/)\.git\//.test(path));
  return {
    suite,
    place,
    file,
    tags,
    limits,
    spec: servers.length > 0 ? { ...spec, mcp } : spec,
    mayHaveHistory: mayHaveRepository && !test.solutionInHistory,
    builtInChecks: guardCases(test),
    ...(test.equivalentMutants && { equivalentMutants: test.equivalentMutants }),
    warnings: [...(committed?.warnings ?? []), ...(folder ? fileWarnings(join(folder, 'files'), inFolder) : [])],
  };
}

function usesReference({ checks }: StepInput): boolean {
  return Object.values(checks).some((check) => check.usesReference);
}

function assertNoPromptAfterHiddenFiles(steps: StepSpec[], place: string): void {
  if (steps.some((step, index) => step.reveal[0]?.files && (index < steps.length - 1 || step.maxIterations > 1)))
    throw new UserError(
      `${place}: grading in place would leave hidden files for the agent's next prompt. Give them to the last step only.`,
    );
}

/** A case that a guard lists fails if it does not run, so no wrong solution needs to show that it can fail. */
function guardCases({ steps }: TestInput): string[] {
  return steps.flatMap(({ data }, index) =>
    Object.entries(data?.format === 'declared' ? data.checks : {}).flatMap(([name, { weight, cases = [] }]) =>
      weight === 0 ? cases.map((one) => `${steps.length > 1 ? `step ${index + 1}: ` : ''}${name}: ${one}`) : [],
    ),
  );
}

function pickFiles(files: FileSet, paths: string[], place: string): FileSet {
  return new Map(
    paths.map((written) => {
      const path = posix.normalize(written);
      const entry = files.get(path);
      if (!entry) throw new UserError(`${place}: ${unknownName('file', written, files.keys()).message}`);
      return [path, entry];
    }),
  );
}

/** Adds the files that checks need to the hidden files, so that grading restores them if the agent changed them. */
function withNeededFiles(hidden: FileSet, starting: FileSet, checks: StepInput['checks'], place: string): FileSet {
  const needed = Object.entries(checks).flatMap(([name, { needs = [] }]) =>
    needs.length > 0 ? pickFiles(overlay(starting, hidden), needs, `${place}: checks.${name}`) : [],
  );
  return overlay(hidden, ...needed);
}
