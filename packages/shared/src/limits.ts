import * as z from 'zod';
import { durationMs, GiB, KiB, MiB, sizeBytes } from './units.ts';

/** Sizes that no setting changes. docs/limits.md lists them. */
export const MAX = {
  /** Prompts and scripts are passed as an argument or a variable, and Linux allows 128 KiB in one. */
  commandBytes: 120 * KiB,
  suiteFileBytes: 128 * MiB,
  /** The YAML parser takes up to 150 times the memory of what it is given at once. */
  yamlPieceBytes: 4 * MiB,
  /** The JSON of a request to a scheduler. */
  requestBytes: 128 * MiB,
  /** A bundle that is sent to a scheduler, as it is and unpacked. */
  importBytes: 4 * GiB,
  importUnpackedBytes: 16 * GiB,
  /** Above the largest blob, which is a test's files. */
  bundleEntryBytes: 256 * MiB,
  testFilesBytes: 128 * MiB,
  runBlobBytes: 2 * GiB,
  snapshotBytes: 128 * MiB,
  files: 100_000,
  outputBytes: 2 * MiB,
  modelMessageBytes: 32 * MiB,
  traceChars: 64 * MiB,
  /** One text in the log of a failed check, the whole of that log, and all the logs of a trial. */
  logEntryChars: 1_000_000,
  checkLogChars: 4_000_000,
  trialLogChars: 8_000_000,
  checkLogEntries: 200,
  judgedChars: 100_000,
  rubricCriteria: 50,
  /** A race keeps bets for every pair of targets. */
  targetsPerRace: 200,
  argumentDepth: 100,
  trialsPerRun: 1_000_000,
  publishedTraces: 5000,
} as const;

/** The limits of one trial. They are stored with the run, because they affect scores. */
export const limitsSchema = z.object({
  timeoutMs: z.number(),
  maxTurns: z.number(),
  maxCostUsd: z.number().optional(),
  checkTimeoutMs: z.number(),
  memoryBytes: z.number(),
  diskBytes: z.number(),
  cpus: z.number(),
  processes: z.number(),
});
export type Limits = z.infer<typeof limitsSchema>;

/** Limits as a test writes them. */
export const limitsInput = z
  .strictObject({
    timeout: durationMs.prefault('10m'),
    maxTurns: z.int().positive().default(50),
    maxCostUsd: z.number().positive().optional(),
    checkTimeout: durationMs.prefault('30s'),
    memory: sizeBytes.refine((bytes) => bytes >= 64 * MiB, 'expected at least "64m"').default(2 * GiB),
    disk: sizeBytes.refine((bytes) => bytes >= MiB, 'expected at least "1m"').default(4 * GiB),
    cpus: z.number().min(0.1).default(2),
    processes: z.int().min(32).default(512),
  })
  .transform(
    ({ timeout, checkTimeout, memory, disk, ...rest }): Limits => ({
      timeoutMs: timeout,
      checkTimeoutMs: checkTimeout,
      memoryBytes: memory,
      diskBytes: disk,
      ...rest,
    }),
  );

export const DEFAULT_LIMITS: Limits = limitsInput.parse({});

/** A prompt, command or script. */
export const commandText = z
  .string()
  .refine((text) => text.trim() !== '', 'must not be empty')
  .refine((text) => !text.includes('\0'), 'must not hold a NUL character')
  .refine((text) => Buffer.byteLength(text) <= MAX.commandBytes, 'is over 120 KiB; move the bulk into a file');
