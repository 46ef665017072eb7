// What the rows of a bundle must be, beyond what the tables' own types and keys demand.
import {
  agentSpecSchema,
  attemptResultSchema,
  checkResultSchema,
  decisionSchema,
  definitionSchema,
  flagSchema,
  limitsSchema,
  MAX,
  modelSpecSchema,
  overrideSchema,
  recordedSweepSchema,
  regradeSourceSchema,
  reuseOriginSchema,
  runFactsSchema,
  runIdSchema,
  stoppedBySchema,
  stoppingRuleSchema,
  stoppingStateSchema,
  traceChangesSchema,
  trialId,
  tryJson,
  usageSchema,
} from '@evalfarm/shared';
import * as z from 'zod';
import type { RunTable } from '../store/run-rows.ts';

function json(schema: z.ZodType): z.ZodType {
  return z.string().transform(tryJson).pipe(schema);
}

/** The range of a JavaScript date. */
const time = z.number().min(0).max(8.64e15);
const position = z.int().min(0);

const originSchema = runFactsSchema
  .extend({
    suites: z.object({ names: z.array(z.string()) }),
    sweep: recordedSweepSchema,
    cannotRun: z.array(z.object({ suite: z.string(), test: z.string(), reason: z.string() })),
    stopping: stoppingRuleSchema,
    stoppedBy: stoppedBySchema,
    regradeOf: runIdSchema,
    reuse: reuseOriginSchema,
    workStartedAt: time,
    validation: z.literal(true),
    importedFrom: z.string().min(1),
    exportedTrials: z.int().min(0),
  })
  .partial();

export const ROW_SCHEMAS: Record<RunTable, z.ZodType> = {
  runs: z.object({
    id: runIdSchema,
    created_at: time,
    origin: json(originSchema).nullable(),
    stopping: json(stoppingStateSchema).nullish(),
  }),
  targets: z.object({ position, spec: json(agentSpecSchema), model_spec: json(modelSpecSchema).nullable() }),
  tests: z.object({
    position,
    tags: json(z.array(z.string())),
    limits: json(limitsSchema),
    definition: json(definitionSchema.nullable()).nullable(),
    judge: json(modelSpecSchema).nullable(),
    set_aside: json(decisionSchema).nullish(),
  }),
  plan_blobs: z.object({}),
  trials: z
    .object({
      id: z.string(),
      run: z.string(),
      number: z.int().min(1).max(MAX.trialsPerRun),
      score: z.number().min(0).max(1).nullable(),
      work_at: time.nullish(),
      overrides: json(z.array(overrideSchema).min(1)).nullish(),
      original_score: z.number().min(0).max(1).nullish(),
      original_passed: z.literal([0, 1]).nullish(),
    })
    .refine(
      ({ score, overrides, original_score, original_passed }) =>
        [original_score, original_passed].every((one) => (typeof one === 'number') === Boolean(overrides)) &&
        !(overrides && score === null),
      'only a trial with a score has overrides, and exactly such a trial has an original verdict',
    )
    .refine(({ id, run, number }) => id === trialId(run, number), "its id is not made of its run's id and its number"),
  attempts: z.object({ started_at: time, result: json(attemptResultSchema).nullable() }),
  calls: z.object({ usage: json(usageSchema) }),
  trace_pieces: z.object({ changes: json(traceChangesSchema) }),
  given: z.object({
    source: json(regradeSourceSchema).nullable(),
    record: json(
      z.object({
        checks: z.array(checkResultSchema),
        notes: z.array(z.string()),
        flags: z.array(flagSchema).optional(),
      }),
    ).nullable(),
  }),
};
