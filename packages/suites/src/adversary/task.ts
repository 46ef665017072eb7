// The test that an adversary gets: the environment of the test that it examines, with that test's parts as files.
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import {
  type Action,
  type BlobHash,
  type BlobSet,
  decompress,
  type FileEntry,
  type FileSet,
  type StepSpec,
  type TestSpec,
  unpackFiles,
} from '@evalfarm/shared';
import type { LoadedTest } from '../compile.ts';
import { storeFiles } from '../files.ts';
import type { CheckData, DeclaredCheck } from '../formats/check-data.ts';
import { formatChecksCode } from '../formats/format.ts';
import { referenceActions, type SolutionStep } from '../solutions.ts';
import { adversaryPrompt, CLAIM, FOLDER, SOLUTION } from './prompt.ts';

export type ReadBlob = (hash: BlobHash) => Buffer | undefined;

export function referenceSteps(spec: TestSpec, blob: ReadBlob): Promise<SolutionStep[]> {
  return Promise.all(
    referenceActions(spec).map(async (action) => ({ files: await filesOf(action, blob), run: action.run })),
  );
}

/** The steps, laid out as in a test's `solutions` folder. */
export function solutionFolder(steps: SolutionStep[]): FileSet {
  const folder: FileSet = new Map();
  for (const [index, { files, run }] of steps.entries()) {
    for (const [path, entry] of files) folder.set(`step-${index + 1}/${path}`, entry);
    if (run) folder.set(`step-${index + 1}.sh`, textFile(run));
  }
  return folder;
}

export async function adversaryTask(test: LoadedTest, blob: ReadBlob, blobs: BlobSet): Promise<LoadedTest> {
  const { spec } = test;
  const files = await checkFiles(test, blob);
  for (const [path, entry] of solutionFolder(await referenceSteps(spec, blob))) files.set(`${SOLUTION}/${path}`, entry);
  for (const [index, { prompt }] of spec.steps.entries())
    files.set(`${FOLDER}/prompts/step-${index + 1}.md`, textFile(prompt));

  const first = spec.steps[0] as StepSpec;
  const filesGoTo = referenceActions(spec)[0]?.folder ?? 'the working folder';
  const step = {
    ...withOnlyCheck(first, 'makes a claim', { weight: 1, succeeds: `test -f ${CLAIM}` }),
    prepare: [...first.prepare, { files: await storeFiles(files, blobs, test.place) }],
    prompt: adversaryPrompt(spec.steps.length, filesGoTo),
    timeoutMs: undefined,
  };
  return { ...test, spec: { ...withSteps(spec, [step], blobs), solutions: [], grading: 'in-place' } };
}

async function checkFiles({ spec, file }: LoadedTest, blob: ReadBlob): Promise<FileSet> {
  const files: FileSet = new Map();
  for (const [index, { checks, run, data, reveal }] of spec.steps.entries()) {
    const step = `${FOLDER}/checks/step-${index + 1}`;
    const scripts = reveal.flatMap((action) => action.run ?? []);
    files.set(`${step}.json`, textFile(JSON.stringify({ scripts, run, checks, data }, null, 2)));
    for (const action of reveal)
      for (const [path, entry] of await filesOf(action, blob)) files.set(`${step}-files/${path}`, entry);
  }
  if (file && spec.steps.some(({ data }) => data === undefined)) {
    files.set(`${FOLDER}/checks/${basename(file)}`, { bytes: readFileSync(file) });
    // The source is easier to read, but lacks what it imports.
    files.set(`${FOLDER}/checks/with-imports.bundle.mjs`, { bytes: await decompress(blob(spec.code) as Buffer) });
  }
  return files;
}

async function filesOf({ files }: Action, blob: ReadBlob): Promise<FileSet> {
  return files ? unpackFiles(blob(files) as Buffer) : new Map();
}

function textFile(text: string): FileEntry {
  return { bytes: Buffer.from(text) };
}

/** The step with its prompt and environment, and none of its own grading. */
export function withOnlyCheck(step: StepSpec, name: string, check: DeclaredCheck): StepSpec {
  const { prepare, prompt, timeoutMs, user, gradingUser, agentHosts, gradingHosts, setUpHosts } = step;
  const environment = { prepare, prompt, timeoutMs, user, gradingUser, agentHosts, gradingHosts, setUpHosts };
  const data: CheckData = { format: 'declared', checks: { [name]: check }, hasRun: false };
  return { ...environment, reveal: [], checks: [{ name, weight: 1 }], data, maxIterations: 1 };
}

/** For steps from `withOnlyCheck`. */
export function withSteps(spec: TestSpec, steps: StepSpec[], blobs: BlobSet): TestSpec {
  return { ...spec, steps, code: formatChecksCode(blobs), combine: undefined, gradesPatch: undefined };
}
