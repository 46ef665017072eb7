import { z } from 'zod';
import { priceSchema } from './config.ts';
import { limitsSchema } from './limits.ts';

const blobHash = z.string();

export const checkSpecSchema = z.object({ name: z.string(), weight: z.number() });
export type CheckSpec = z.infer<typeof checkSpecSchema>;

const stepSpecSchema = z.object({
  prompt: z.string(),
  hidden: blobHash.optional(),
  run: z.string().optional(),
  checks: z.array(checkSpecSchema),
  /** Above 1, the failed checks become the next prompt, until they pass or this many were sent. */
  maxIterations: z.number(),
});
export type StepSpec = z.infer<typeof stepSpecSchema>;

/** What a solution does in one step: lay files over the workspace, then run a script. */
const solutionStepSchema = z.object({ files: blobHash.optional(), run: z.string().optional() });
export type SolutionStep = z.infer<typeof solutionStepSchema>;

const solutionSchema = z.object({ name: z.string(), right: z.boolean(), steps: z.array(solutionStepSchema) });
export type SolutionSpec = z.infer<typeof solutionSchema>;

/** A test as a worker gets it: plain data, with its files and check functions as blobs. */
export const testSpecSchema = z.object({
  name: z.string(),
  /** An ES module whose default export holds this test's check functions. */
  code: blobHash,
  files: blobHash.optional(),
  steps: z.array(stepSpecSchema),
  solutions: z.array(solutionSchema),
  /** An image's name, or the folder of a Dockerfile. Without one, the default image. */
  image: z.union([z.string(), z.object({ context: blobHash })]).optional(),
  install: z.string().optional(),
  setup: z.string().optional(),
  user: z.string().optional(),
  mcp: z
    .object({
      files: blobHash.optional(),
      servers: z.array(z.object({ name: z.string(), command: z.string(), env: z.record(z.string(), z.string()) })),
    })
    .optional(),
  grading: z.enum(['fresh', 'in-place']),
});
export type TestSpec = z.infer<typeof testSpecSchema>;

export const agentSpecSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('builtin') }),
  z.object({ kind: z.literal('nop') }),
  z.object({ kind: z.literal('solution'), name: z.string() }),
  z.object({
    kind: z.literal('command'),
    command: z.string(),
    files: blobHash.optional(),
    install: z.string().optional(),
  }),
]);
export type AgentSpec = z.infer<typeof agentSpecSchema>;

export const JOB_VERSION = 1;

export const jobSchema = z.object({
  version: z.literal(JOB_VERSION),
  run: z.string(),
  trial: z.string(),
  /** How often the scheduler has enqueued this trial before. */
  round: z.int(),
  /** A TestSpec. */
  test: blobHash,
  agent: agentSpecSchema,
  model: z.string().nullable(),
  price: priceSchema.optional(),
  limits: limitsSchema,
});
export type TrialJob = z.infer<typeof jobSchema>;
