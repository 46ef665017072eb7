import {
  checkResultSchema,
  decisionSchema,
  definitionSchema,
  endedSchema,
  errorKindSchema,
  flagSchema,
  limitsSchema,
  overriddenVerdict,
  overrideSchema,
  runIdSchema,
  stoppedBySchema,
  usageSchema,
} from '@evalfarm/shared';
import * as z from 'zod';
import type { TrialRecord } from '../reports/trial-record.ts';
import { EPSILON } from '../statistics/scores.ts';

/** A trial read from a file. `place` is its file and line, for error messages. */
export interface ImportedTrial {
  place: string;
  /** `runTrials` is 0 if the file does not say. */
  record: TrialRecord;
  /** The columns of a CSV file that were not read. */
  ignoredColumns?: string[];
}

const timestamp = z
  .string()
  .refine(
    (given) => /^\d{4}-\d\d-\d\d[T ][\d:.]+(Z|[+-]\d\d:?\d\d)$/.test(given) && !Number.isNaN(Date.parse(given)),
    'expected a time with its zone, such as 2026-01-31T22:00:00Z',
  );
const amount = z.number().min(0).nullable().default(null);
const text = z.string().nullable().default(null);

/** The schema of an imported TrialRecord. Only the first few fields are required; the rest have defaults. */
export const importedTrialSchema = z
  .object({
    run: runIdSchema,
    test: z.string().min(1),
    agent: z.string().min(1),
    model: text,
    repeat: z.int().positive(),
    status: z.enum(['scored', 'error', 'cancelled', 'pending']),
    score: z.number().min(0).max(1).nullable().default(null),
    passed: z.boolean().nullable().default(null),

    runStarted: timestamp.default(() => new Date().toISOString()),
    runTrials: z.int().min(0).default(0),
    trial: z.string().default(''),
    suite: z.string().default('imported'),
    tags: z.array(z.string()).default([]),
    definition: definitionSchema.nullable().default(null),
    agentVersion: text,
    agentDefinition: text,
    ended: endedSchema.nullable().default(null),
    checks: z.array(checkResultSchema.extend({ weight: z.number().default(1), reason: text })).default([]),
    error: z.object({ kind: errorKindSchema, message: z.string() }).nullable().default(null),
    turns: z.int().min(0).nullable().default(null),
    usage: usageSchema.nullable().default(null),
    costUsd: amount,
    workCostUsd: z.number().min(0).nullable().optional(),
    judgeCostUsd: z.number().min(0).nullable().default(0),
    calledTool: z.boolean().nullable().default(null),
    attempts: z.int().min(0).default(1),
    worker: text,
    durationMs: amount,
    waitedMs: amount,
    notes: z.array(z.string()).default([]),
    flags: z.array(flagSchema).default([]),
    limits: limitsSchema.nullable().default(null),
    image: text,
    scripted: z.boolean().default(false),
    snapshotTooLarge: z.boolean().default(false),
    modelId: z.string().optional(),
    stoppedBy: stoppedBySchema.optional(),
    unneeded: z.boolean().optional(),
    weight: z.number().min(0).optional(),
    workOf: z.string().optional(),
    reused: z.boolean().optional(),
    totalUsage: usageSchema.optional(),
    overrides: z.array(overrideSchema).min(1).optional(),
    original: z.object({ score: z.number().min(0).max(1), passed: z.boolean() }).optional(),
    setAside: decisionSchema.optional(),
  })
  .refine(({ status, score, passed }) => [score, passed].every((one) => (one !== null) === (status === 'scored')), {
    error: 'a trial has "score" and "passed" exactly when its status is "scored"',
  })
  .refine(({ overrides, original }) => !overrides === !original, {
    error: 'a trial has "original" exactly when it has "overrides"',
  })
  .refine(
    ({ overrides, checks, score }) =>
      !overrides || (score !== null && Math.abs(overriddenVerdict(checks, overrides).score - score) <= EPSILON),
    { error: 'its "score" is not what its "overrides" give' },
  )
  .transform(({ workCostUsd, ...record }) => ({
    ...record,
    workCostUsd: workCostUsd === undefined ? record.costUsd : workCostUsd,
  }));
