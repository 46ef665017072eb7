import * as z from 'zod';

export const DEFAULT_WORKDIR = '/workspace';
export const DEFAULT_USER = '1000';

const blobHash = z.string();

const checkSpecSchema = z.object({
  name: z.string(),
  weight: z.number(),
  /** A group whose members go by their own names alone. */
  bare: z.boolean().optional(),
});
export type CheckSpec = z.infer<typeof checkSpecSchema>;

/** Lays files over a folder, by default the workspace, and then runs a script. */
const actionSchema = z.object({
  files: blobHash.optional(),
  folder: z.string().optional(),
  /** Empties the folder first. */
  clear: z.boolean().optional(),
  run: z.string().optional(),
  user: z.string().optional(),
});
export type Action = z.infer<typeof actionSchema>;

const stepSpecSchema = z.object({
  /** Before the prompt. */
  prepare: z.array(actionSchema),
  prompt: z.string(),
  /** In place of the test's limit. */
  timeoutMs: z.number().optional(),
  /** Before the checks, where they run. */
  reveal: z.array(actionSchema),
  run: z.string().optional(),
  checks: z.array(checkSpecSchema),
  /** For code whose default export is a function: what it makes the checks from. */
  data: z.unknown().optional(),
  /** The checks read only the answer and the trace, so grading needs no container. */
  isAnswerOnly: z.boolean().optional(),
  /** Above 1, the failed checks become the next prompt, until they pass or this many were sent. */
  maxIterations: z.number(),
  /** The least score of each named check for the trial to go on. */
  gate: z.record(z.string(), z.number()).optional(),
});
export type StepSpec = z.infer<typeof stepSpecSchema>;

const solutionSchema = z.object({ name: z.string(), right: z.boolean(), steps: z.array(actionSchema) });

const variables = z.record(z.string(), z.string());

/** A test as a worker gets it: plain data, with its files and check functions as blobs. */
export const testSpecSchema = z.object({
  name: z.string(),
  /** An ES module whose default export holds this test's check functions. */
  code: blobHash,
  steps: z.array(stepSpecSchema),
  /** Checks of one name become one across the steps, and an agent's early end of a step does not end the trial. */
  combine: z.enum(['mean', 'final']).optional(),
  solutions: z.array(solutionSchema),
  /** An image's name, or the folder of a Dockerfile. Without one, the default image. */
  image: z.union([z.string(), z.object({ context: blobHash })]).optional(),
  install: z.string().optional(),
  runsEntrypoint: z.boolean().optional(),
  /** For these three, null means the image's own. */
  workdir: z.string().nullable(),
  user: z.string().nullable(),
  gradingUser: z.string().nullish(),
  env: variables.optional(),
  network: z.object({ agent: z.array(z.string()), grading: z.array(z.string()) }),
  hostedTools: z.boolean(),
  mcp: z
    .object({
      files: blobHash.optional(),
      servers: z.array(z.object({ name: z.string(), command: z.string(), env: variables })),
    })
    .optional(),
  grading: z.enum(['fresh', 'in-place']),
  keepProcesses: z.boolean(),
});
export type TestSpec = z.infer<typeof testSpecSchema>;
