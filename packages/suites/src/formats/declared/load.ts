import { type BlobHash, type BlobSet, commandText, messageOf } from '@evalfarm/shared';
import * as z from 'zod';
import { rubricInput } from '../../rubric-schema.ts';
import { suiteSchema, type TestInput, testSchema, weight } from '../../schema.ts';
import type { CheckData, DataOf, DeclaredCheck } from '../check-data.ts';
import { bundleBlob, formatChecksCode, type ListedTest, listNativeSuite, stemOf } from '../format.ts';
import { generatedInput, generatedProblem } from './generated-schema.ts';

const EXPECTATIONS = [
  'equals',
  'contains',
  'matches',
  'lines',
  'number',
  'json',
  'rubric',
  'succeeds',
  'pytest',
  'nodeTest',
  'junit',
  'generated',
] as const;
const TEXT_EXPECTATIONS = EXPECTATIONS.slice(0, 7);
/** For each optional field of a check, the expectations that it may be used with. */
const GOES_WITH: Record<string, readonly string[]> = {
  run: [...TEXT_EXPECTATIONS, 'succeeds', 'junit', 'generated'],
  stdin: [...TEXT_EXPECTATIONS, 'succeeds'],
  file: TEXT_EXPECTATIONS,
  answer: TEXT_EXPECTATIONS,
  tolerance: ['number', 'json', 'generated'],
  ignoreCase: ['equals', 'contains', 'matches', 'lines'],
  anyOrder: ['lines'],
  extraKeys: ['json', 'generated'],
  conftest: ['pytest'],
  support: ['pytest', 'junit'],
  cases: ['pytest', 'nodeTest', 'junit'],
};

const text = z.union([z.string(), z.number().transform(String)], { error: 'expected text' });

const testFiles = z.union([z.string().min(1), z.array(z.string().min(1)).min(1)], {
  error: 'expected a file, or a list of them',
});

const pattern = z.string().superRefine((source, context) => {
  try {
    new RegExp(source);
  } catch (error) {
    context.addIssue({ code: 'custom', message: messageOf(error) });
  }
});

const check = z
  .strictObject({
    weight,
    run: commandText
      .optional()
      .describe("The command whose stdout is judged. Default: the test's run or, without one, the answer."),
    stdin: text.optional(),
    file: z.string().min(1).optional().describe('Judges the text of this file.'),
    answer: z.literal(true).optional().describe("Judges the agent's answer."),
    equals: text.optional().describe('Apart from line endings and space at both ends.'),
    contains: text
      .refine((part) => part.trim() !== '', 'must not be empty')
      .optional()
      .describe('A number must be whole: 3780 does not contain 378.'),
    matches: pattern.optional().describe('A JavaScript regular expression, in which ^ and $ match at each line.'),
    lines: z.array(text).optional().describe('Apart from spacing and blank lines.'),
    number: z.number().optional().describe('The only number in the output.'),
    json: z.unknown().optional().describe('The value of the output as JSON.'),
    rubric: rubricInput.optional().describe('What the model of --judge looks for. Each item of a list is a criterion.'),
    succeeds: z
      .union([commandText, z.literal(true)])
      .optional()
      .describe('A command that must exit with 0, or true for `run`.'),
    pytest: testFiles.optional().describe('Hidden test files. Each case becomes a check.'),
    nodeTest: testFiles.optional().describe("The same for Node's test runner."),
    junit: testFiles
      .optional()
      .describe('The JUnit XML that `run` writes: a path or a pattern, or a list. Each case becomes a check.'),
    generated: generatedInput.optional(),
    tolerance: z.number().nonnegative().optional(),
    ignoreCase: z.boolean().optional(),
    anyOrder: z.boolean().optional(),
    extraKeys: z.boolean().optional(),
    conftest: z.string().optional(),
    support: z
      .array(z.string())
      .optional()
      .describe("Files that are restored for grading, such as conftest.py and the runner's configuration."),
    cases: z.array(z.string()).min(1).optional().describe('Only these count, and one that does not run has failed.'),
  })
  .superRefine((given, context) => {
    const message = checkProblem(given);
    if (message) context.addIssue({ code: 'custom', message });
  });

function checkProblem(check: DeclaredCheck): string | undefined {
  const [expectation, second] = EXPECTATIONS.filter((name) => name in check);
  if (!expectation) return `needs one of ${EXPECTATIONS.join(', ')}`;
  if (second) return `has both "${expectation}" and "${second}"; make them two checks`;
  if (Math.abs(check.number ?? 0) > Number.MAX_SAFE_INTEGER && !check.tolerance)
    return '"number" is too large to compare exactly; use "contains", or give a tolerance';
  const stray = Object.keys(check).find((field) => GOES_WITH[field]?.includes(expectation) === false);
  if (stray) return `"${stray}" does not go with "${expectation}"`;
  if (check.junit && !check.run) return '"junit" needs the command that writes the report, in a "run" of its own';
  if (check.generated) return generatedProblem(check.generated, check);
  const commands = [check.run, check.succeeds].filter((command) => typeof command === 'string');
  if (commands.length + [check.file, check.answer].filter(Boolean).length > 1)
    return 'can judge only one command, file or answer';
  return check.stdin !== undefined && commands.length === 0
    ? '"stdin" needs a command of its own, in "run"'
    : undefined;
}

const writtenTest = testSchema(check);

const schema = writtenTest.transform((test, context) => ({
  ...test,
  steps: test.steps.map((step) => {
    const checks = step.checks as Record<string, DeclaredCheck>;
    const hasRun = step.run !== undefined;
    const withoutCommand = Object.entries(checks).find(([, one]) => one.succeeds === true && !one.run && !hasRun);
    if (withoutCommand)
      context.addIssue({
        code: 'custom',
        path: ['checks', withoutCommand[0]],
        message: '"succeeds: true" needs a "run"',
      });
    const withNeeds = Object.entries(checks).map(([name, { weight, rubric, generated, ...one }]) => {
      const needs = [one.pytest, one.nodeTest, one.conftest, one.support].flatMap((files) => files ?? []);
      return [name, { weight, rubric, needs, usesReference: generated !== undefined }];
    });
    return {
      ...step,
      checks: Object.fromEntries(withNeeds),
      data: { format: 'declared', checks, hasRun } satisfies CheckData,
    };
  }),
}));

const junitChecksCode = bundleBlob('junit-checks.js');
const generatedChecksCode = bundleBlob('generated-checks.js');

function checksCode(blobs: BlobSet, { steps }: TestInput): BlobHash {
  const checks = steps.flatMap(({ data }) => Object.values((data as DataOf<'declared'>).checks));
  if (checks.some(({ generated }) => generated)) return generatedChecksCode(blobs);
  return checks.some(({ junit }) => junit) ? junitChecksCode(blobs) : formatChecksCode(blobs);
}

/** Lists a suite in YAML or JSON. It has the fields of a TypeScript suite, with checks as data instead of functions. */
export function listDeclared({ $schema: _, ...written }: Record<string, unknown>, file: string): Iterable<ListedTest> {
  const named = 'tests' in written ? { name: stemOf(file), ...written } : written;
  return listNativeSuite(named, schema, { file, code: checksCode });
}

/** The JSON Schema of a YAML or JSON suite, for editors. */
export function declaredJsonSchema(): object {
  const suite = suiteSchema
    .partial({ name: true })
    .extend({ $schema: z.string().optional(), tests: z.array(writtenTest).min(1) });
  return {
    title: 'An evalfarm suite',
    ...z.toJSONSchema(suite, { io: 'input', target: 'draft-7', reused: 'ref', unrepresentable: 'any' }),
  };
}
