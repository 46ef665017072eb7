import {
  agentSpecSchema,
  definitionSchema,
  FIRST_REPEATS,
  JOB_VERSION,
  limitsSchema,
  MAX,
  modelSpecSchema,
  recordedSweepSchema,
  runFactsSchema,
  stoppingRuleSchema,
  webhookUrlSchema,
} from '@evalfarm/shared';
import * as z from 'zod';

export const BACKUP_TYPE = 'application/vnd.sqlite3';

export const hashSchema = z.string().regex(/^[\da-f]{64}$/, 'expected a SHA-256');

const runSettings = {
  budget: z.number().positive().optional(),
  patienceMs: z.int().positive(),
  notify: webhookUrlSchema.optional(),
};

export const resumeRequestSchema = z.object({
  ...runSettings,
  retryErrors: z.boolean().optional(),
  trust: z.boolean().optional(),
});

export const rerunRequestSchema = resumeRequestSchema.omit({ retryErrors: true });

/** A Plan with its settings. Its blobs are uploaded beforehand, and are named here by their hashes. */
export const submissionSchema = z
  .object({
    version: z.int().max(JOB_VERSION, 'is newer than the server knows; upgrade evalfarm there'),
    ...runSettings,
    reuse: z.boolean().optional(),
    origin: z
      .object({
        ...runFactsSchema.shape,
        suites: z.object({ names: z.array(z.string()), cwd: z.string() }).optional(),
        sweep: recordedSweepSchema.optional(),
        stopping: stoppingRuleSchema.optional(),
        cannotRun: z.array(z.object({ suite: z.string(), test: z.string(), reason: z.string() })).optional(),
        project: z.object({ folder: z.string(), fixtures: z.array(z.string()) }).optional(),
      })
      .optional(),
    tests: z.array(
      z.object({
        suite: z.string(),
        name: z.string(),
        tags: z.array(z.string()),
        spec: hashSchema,
        limits: limitsSchema,
        definition: definitionSchema.nullable().default(null),
        judge: modelSpecSchema.optional(),
      }),
    ),
    targets: z.array(
      z.object({
        agent: z.string(),
        model: z.string().nullable(),
        spec: agentSpecSchema,
        modelSpec: modelSpecSchema.nullable(),
      }),
    ),
    repeats: z.int().positive(),
    cells: z.array(z.object({ test: z.int(), target: z.int(), repeats: z.int().positive() })).min(1),
    blobs: z.array(hashSchema),
  })
  .refine(({ tests, targets, cells }) => cells.every(({ test, target }) => tests[test] && targets[target]), {
    path: ['cells'],
    error: 'names a test or a target that is not there',
  })
  .refine(({ origin, targets }) => origin?.stopping?.kind !== 'race' || targets.length <= MAX.targetsPerRace, {
    path: ['targets'],
    error: `a race holds at most ${MAX.targetsPerRace}`,
  })
  .refine(
    ({ origin, cells, repeats }) =>
      origin?.stopping?.kind !== 'adaptive-repeats' ||
      (repeats > FIRST_REPEATS && cells.every((cell) => cell.repeats === repeats)),
    { path: ['cells'], error: `with adaptive repeats, all need the same number of repeats, above ${FIRST_REPEATS}` },
  );
export type Submission = z.infer<typeof submissionSchema>;
