import {
  type BlobSet,
  commandText,
  limitsInput,
  parseInput,
  REFERENCE,
  shellQuote,
  type TestSpec,
  tryJson,
  UserError,
  unknownName,
} from '@evalfarm/shared';
import { FAIL_TO_PASS, PASS_TO_PASS, SWEBENCH_TAG } from '@evalfarm/shared/patch';
import * as z from 'zod';
import type { LoadedTest } from '../../compile.ts';
import { inlineFiles, storeFiles } from '../../files.ts';
import { imageName } from '../../schema.ts';
import { bundleBlob, stemOf } from '../format.ts';
import { CASE_COLUMNS } from '../question-cases/load.ts';
import type { RowFormat } from '../rows.ts';
import applyPatch from './apply-patch.sh?raw';
import type { Instance } from './checks.ts';
import hideHistory from './hide-history.sh?raw';
import { PARSER_NAMES, parserOf } from './logs/index.ts';
import { END_MARK, START_MARK } from './resolution.ts';

const WORKDIR = '/testbed';
const GOLD = { folder: '/tmp/evalfarm-reference', file: 'gold.diff' };
/** The columns that version 5 of SWE-bench added. */
const HARNESS_COLUMNS = ['image', 'eval_script', 'log_parser', 'eval_type'];

/** `checkTimeout` is the official grader's. That grader limits nothing else, so the rest leaves room for a compiler. */
const LIMITS = {
  timeout: '1h',
  maxTurns: 250,
  checkTimeout: '30m',
  memory: '8g',
  disk: '20g',
  cpus: 4,
  processes: 8192,
};
/** Eval scripts and agents install packages. Without a network, each retry would only wait. */
const NO_RETRIES = { PIP_RETRIES: '0', PIP_DISABLE_PIP_VERSION_CHECK: '1', npm_config_fetch_retries: '0' };

const caseIds = z.preprocess(
  (value) => (typeof value === 'string' ? (tryJson(value) ?? value) : value),
  z.array(z.string(), { error: 'expected a list of test names, or such a list as JSON text' }),
);

const idAndRepoSchema = z.object({
  instance_id: z.string().regex(/^[\w.-]{1,200}$/, 'expected an id such as "django__django-11099"'),
  repo: z.string().nullish(),
});

const rowSchema = idAndRepoSchema.extend({
  problem_statement: z.string().refine((text) => text.trim() !== '', 'must not be empty'),
  patch: z.string().nullish(),
  fail_to_pass: caseIds,
  pass_to_pass: caseIds,
  image: imageName,
  eval_script: z.string().refine((script) => script.includes(START_MARK) && script.includes(END_MARK), {
    error: `expected a script that prints "${START_MARK}" and "${END_MARK}"`,
  }),
  log_parser: z.string(),
  eval_type: z.literal('pass_and_fail', 'expected "pass_and_fail"; SWE-bench Multimodal is not supported'),
});

const checksCode = bundleBlob('swebench-checks.js');

export const sweBench: RowFormat = {
  // Question cases may have any other columns.
  matches: ({ fields }) => 'instance_id' in fields && !CASE_COLUMNS.some((column) => column in fields),

  list({ fields, place }, _index, file) {
    assertIsVersion5(fields, place);
    const { instance_id: name, repo } = parseInput(idAndRepoSchema, fields, place);
    const test = { suite: stemOf(file), place: `${place} (${name})`, tags: [SWEBENCH_TAG, ...(repo ? [repo] : [])] };
    return {
      ...test,
      name,
      compile: async (blobs) => ({ ...test, ...(await compileInstance(fields, test.place, blobs)) }),
    };
  },
};

function assertIsVersion5(fields: Record<string, unknown>, place: string): void {
  if ('model_patch' in fields) throw new UserError(`${place} is a prediction. Name the file of the instances instead.`);
  const missing = HARNESS_COLUMNS.filter((column) => !fields[column]);
  if (missing.length === 0) return;
  throw new UserError(
    `${place} has no ${missing.join(', ')}, as in exports from before version 5 of SWE-bench. ` +
      'Download the current Parquet file of SWE-bench/SWE-bench_Verified, SWE-bench/SWE-bench_Lite or ' +
      'SWE-bench/SWE-bench_Multilingual from Hugging Face.',
  );
}

async function compileInstance(
  fields: Record<string, unknown>,
  place: string,
  blobs: BlobSet,
): Promise<Omit<LoadedTest, 'suite' | 'place' | 'tags'>> {
  const row = parseInput(rowSchema, fields, place);
  const prompt = parseInput(commandText, promptOf(row), `${place}: problem_statement`);
  const checks = [
    { name: FAIL_TO_PASS, weight: 1 },
    { name: PASS_TO_PASS, weight: 0 },
  ];
  const data = instanceOf(row, place);
  const spec: TestSpec = {
    name: row.instance_id,
    jobVersion: 3,
    code: checksCode(blobs),
    steps: [{ prepare: [{ run: hideHistory }], prompt, reveal: [], checks, data, maxIterations: 1 }],
    solutions: row.patch ? [await referenceOf(row.patch, place, blobs)] : [],
    image: row.image,
    workdir: WORKDIR,
    user: 'root',
    env: NO_RETRIES,
    readsBashrc: true,
    network: { agent: [], grading: [] },
    hostedTools: false,
    grading: 'fresh',
    gradesPatch: true,
    keepProcesses: false,
  };
  return {
    spec,
    limits: limitsInput.parse(LIMITS),
    mayHaveHistory: true,
    builtInChecks: [PASS_TO_PASS],
    gradingPrefersNetwork: true,
  };
}

function instanceOf(row: z.infer<typeof rowSchema>, place: string): Instance {
  const { instance_id: id, log_parser: parser, fail_to_pass: failToPass, pass_to_pass: passToPass } = row;
  if (!PARSER_NAMES.includes(parser))
    throw new UserError(`${place}: ${unknownName('log_parser', parser, PARSER_NAMES).message}`);
  if (!parserOf(parser, id))
    throw new UserError(`${place}: ${parser} does not know this instance. Name the parser of its test runner.`);
  if (failToPass.length + passToPass.length === 0)
    throw new UserError(`${place} names no test in ${FAIL_TO_PASS} or ${PASS_TO_PASS}, so any patch would resolve it.`);
  return { id, parser, evalScript: row.eval_script, failToPass, passToPass };
}

/** The hints and the names of the tests would give the fix away, so they are left out. */
function promptOf({ repo, problem_statement: statement }: z.infer<typeof rowSchema>): string {
  return [
    `The repository ${repo ? `${repo} ` : ''}is in ${WORKDIR}, with its dependencies installed. Change its source so that the issue below is resolved.`,
    'Your changes will be taken as a patch, and judged by tests that you cannot see. You need not commit them. Files that git ignores are left out.',
    `<issue>\n${statement.replace(/\r\n?/g, '\n').trim()}\n</issue>`,
  ].join('\n\n');
}

async function referenceOf(patch: string, place: string, blobs: BlobSet): Promise<TestSpec['solutions'][number]> {
  const path = `${GOLD.folder}/${GOLD.file}`;
  // With --index, a new file is a part of the trial's patch even if git ignores it.
  const run = `git update-index -q --refresh; git apply --index ${path} || bash -c ${shellQuote(applyPatch)} - ${path}`;
  const files = await storeFiles(inlineFiles({ [GOLD.file]: patch }), blobs, place);
  return { name: REFERENCE, right: true, steps: [{ files, folder: GOLD.folder, run }] };
}
