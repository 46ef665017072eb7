import { posix } from 'node:path';
import { type AnswerFile, commandText, limitsInput, networkInput } from '@evalfarm/shared';
import * as z from 'zod';
import type { Files } from './authoring/types.ts';
import type { CheckData } from './formats/check-data.ts';
import { servicesInput, volumesInput } from './services/schema.ts';

const name = z
  .string()
  .regex(/^\P{Cc}{1,200}$/u, 'expected 1 to 200 printable characters')
  .refine((text) => text === text.trim(), 'must not start or end with a space');

export const imageName = z.string().regex(/^\w[\w./:@-]*$/, 'expected the name of an image');

export const mcpServerName = z.string().regex(/^[\w-]{1,32}$/, 'expected up to 32 letters, digits, "_" and "-"');

export const mcpUrl = z
  .url({ protocol: /^https?$/, error: 'expected an http or https URL' })
  .refine((url) => !/^https?:\/\/[^/]*@/i.test(url), 'must not hold a login; send that in a header');

export const httpHeaders = z
  .record(
    z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'expected the name of an HTTP header'),
    z.string().regex(/^[\t -~]*$/, 'expected one line of ASCII'),
  )
  .default({});

/** A relative path in any form, as long as it stays inside the workspace. */
const workspacePath = z.string().refine((path) => {
  const normal = posix.normalize(path);
  return !/^(\/|\.\.?(\/|$))|\/$|\0/.test(normal) && normal.split('/').every((part) => Buffer.byteLength(part) < 256);
}, 'expected the path of a file inside the workspace, such as "src/app.py"');

const files = z.record(
  workspacePath,
  z.union([z.string(), z.instanceof(Uint8Array).meta({ type: 'string' })], { error: 'expected the text of the file' }),
);

const answerFile = z
  .union(
    [
      workspacePath.transform((path) => ({ path })),
      z.strictObject({
        path: workspacePath,
        function: z
          .string()
          .regex(/^[\p{L}_][\p{L}\p{N}_]*$/u, 'expected the name of a Python function')
          .optional(),
      }),
    ],
    { error: 'expected a path, or { path, function }' },
  )
  .describe('The file that gets the code in the reply of the agent direct.');

export const weight = z.number().nonnegative().max(1e9).default(1);

export interface StepInput {
  prompt: string;
  checks: Record<string, { weight: number; needs?: string[]; usesReference?: boolean; rubric?: string | string[] }>;
  answerFile?: AnswerFile;
  hidden?: Files;
  run?: string;
  feedback?: { maxIterations: number };
  data?: CheckData;
}

const edit = z.strictObject({ file: workspacePath, from: z.string().min(1), to: z.string() });
const solutionAction = z.union(
  [
    z.literal(''),
    commandText,
    z.strictObject({ files: files.optional(), run: commandText.optional(), edits: z.array(edit).optional() }),
  ],
  { error: 'expected a shell script, { files, run } or { edits }' },
);
export type ActionInput = z.infer<typeof solutionAction>;
const solution = z.union([solutionAction, z.array(solutionAction)], {
  error: 'expected a shell script, { files, run }, { edits } or a list of them',
});

const equivalentMutant = z.strictObject({
  file: workspacePath,
  from: z.string().min(1),
  to: z.string(),
  step: z.int().positive().optional(),
  occurrence: z.int().positive().optional(),
  reason: z.string().regex(/\S/, 'must say why the prompt allows this mutant'),
});

const stdioServer = z.strictObject({
  command: commandText,
  args: z.array(z.string()).default([]),
  env: z.record(z.string(), z.string()).default({}),
  files: files.optional(),
});

const httpServer = z.strictObject({
  url: mcpUrl,
  transport: z.enum(['streamable-http', 'sse']).default('streamable-http'),
  headers: httpHeaders,
});

const mcpServer = z.union([stdioServer, httpServer], { error: 'expected { command } or { url }' });

const globs = z.array(z.string().min(1)).default([]);

const image = z.union([imageName, z.strictObject({ dockerfile: z.string() })], {
  error: 'expected the name of an image, or { dockerfile }',
});

const settings = z.strictObject({
  name,
  tags: z.array(name).default([]),
  files: files.optional(),
  repository: z.string().min(1).optional().describe("A git URL, or a repository's folder as a path from this file."),
  commit: z
    .string({ error: 'expected text; in YAML, put quotes around an id that looks like a number' })
    .min(1)
    .optional()
    .describe('The commit of the repository whose files the agent finds.'),
  exclude: globs.describe('Files and folders of the repository to leave out, as paths or globs.'),
  fixtures: z.array(workspacePath).default([]),
  solutions: z
    .strictObject({
      reference: solution.optional(),
      right: z.record(name, solution).optional(),
      wrong: z.record(name, solution).optional(),
    })
    .default({}),
  equivalentMutants: z
    .array(equivalentMutant)
    .optional()
    .describe('Survivors of validate --mutate that are not faults.'),
  limits: limitsInput.prefault({}),
  image: image.optional(),
  install: commandText.optional(),
  installFiles: globs.describe('Starting files that install needs besides the manifests, as paths or globs.'),
  setup: commandText.optional(),
  user: z
    .union([
      z.string().regex(/^[\w.-]+(:[\w.-]+)?$/, 'expected a name, uid or uid:gid'),
      z.int().nonnegative().transform(String),
    ])
    .optional(),
  mcpServers: z.record(mcpServerName, mcpServer).default({}),
  services: servicesInput(image).describe("Containers that run beside the agent's, by their host names."),
  volumes: volumesInput,
  solutionInHistory: z.boolean().default(false),
  network: networkInput.prefault([]),
  hostedTools: z.boolean().default(false),
  keepProcesses: z.boolean().default(false),
  grading: z.enum(['fresh', 'in-place']).default('fresh'),
});

export type TestInput = z.infer<typeof settings> & { hidden?: Files; steps: StepInput[] };

/** The schema of a test whose checks match `check`. Its output always has `steps`, even for a single prompt. */
export function testSchema(check: z.ZodType<{ weight: number }>): z.ZodType<TestInput> {
  const step = z.strictObject({
    prompt: commandText,
    checks: z.record(name, check).refine((checks) => Object.keys(checks).length > 0, 'needs at least one check'),
    hidden: files.optional(),
    run: commandText.optional(),
    answerFile: answerFile.optional(),
    feedback: z.strictObject({ maxIterations: z.int().min(1).max(100) }).optional(),
  });
  const fields = settings.extend({ ...step.partial().shape, steps: z.array(step).min(1).optional() });

  return fields.transform(({ prompt, checks, run, answerFile, feedback, steps, ...test }, context) => {
    const refuse = (field: string, message: string): never => {
      context.addIssue({ code: 'custom', path: [field], message, input: undefined });
      return z.NEVER;
    };
    const beside = Object.entries({ prompt, checks, run, answerFile, feedback }).find(
      ([, value]) => value !== undefined,
    );
    if (steps && beside) return refuse(beside[0], 'cannot stand beside "steps"; move it into a step');
    if (!steps && !prompt) return refuse('prompt', 'is required, unless the test has "steps"');
    if (!steps && !checks) return refuse('checks', 'is required, unless the test has "steps"');
    if (test.keepProcesses && test.grading === 'fresh') return refuse('keepProcesses', 'needs grading: "in-place"');
    if (test.repository && !test.commit) return refuse('commit', 'is required with "repository"');
    if (test.commit && !test.repository) return refuse('repository', 'is required with "commit"');
    if (test.exclude.length > 0 && !test.repository) return refuse('exclude', 'needs a "repository"');
    if (test.installFiles.length > 0 && !test.install) return refuse('installFiles', 'needs an "install"');
    if (Object.keys(test.volumes).length > 0 && Object.keys(test.services).length === 0)
      return refuse('volumes', 'needs "services" to share them with');
    const all = steps ?? [{ prompt, checks, run, answerFile, feedback } as StepInput];
    if (!all.some((one) => Object.values(one.checks).some((given) => given.weight > 0))) {
      return refuse('checks', 'are all guards, so nothing can be earned; give one a weight above 0');
    }
    return { ...test, steps: all };
  });
}

export const suiteSchema = z.strictObject({ name, tests: z.array(z.unknown()).min(1, 'needs at least one test') });
