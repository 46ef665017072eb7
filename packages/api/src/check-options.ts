// JavaScript callers get no help from the types, so each function of the API checks what it was given.
import { agentEntriesSchema, confidenceSchema, parseInput, seedSchema, UserError, widthSchema } from '@evalfarm/shared';
import * as z from 'zod';
import { targetsSchema } from './sweeps/fields.ts';

const count = z.int().positive();
/** A worker asks its queues for jobs by the number of its free slots, and no machine runs this many containers. */
const MAX_SLOTS = 10_000;
const slots = count.max(MAX_SLOTS, `expected at most ${MAX_SLOTS} trials at once`);
const names = z.array(z.string());
const listener = z.custom((value) => typeof value === 'function', 'expected a function');

/** An option means the same in every function that takes it. */
const OPTIONS = {
  suites: names,
  models: names,
  agents: names,
  targets: targetsSchema,
  variants: agentEntriesSchema,
  tests: names,
  tags: names,
  first: count,
  sample: count,
  seed: seedSchema,
  run: z.string(),
  cwd: z.string(),
  store: z.string(),
  server: z.string(),
  redis: z.string(),
  baseline: z.string(),
  judge: z.string(),
  notify: z.union([z.string(), z.literal(false)], 'expected a URL, or false'),
  force: z.boolean(),
  env: z.record(z.string(), z.string()),
  labels: z.record(z.string(), z.string()),
  trust: z.boolean(),
  reuse: z.boolean(),
  imageCache: z.string(),
  repeats: count,
  concurrency: slots,
  slots,
  maxTurns: count,
  attempt: count,
  step: count,
  exec: names,
  maxIterations: z.int().min(1).max(100),
  k: z.array(count),
  budget: z.number().positive(),
  minScore: z.number().min(0).max(1),
  adversary: z.string().min(1),
  maxCost: z.number().positive(),
  saveWrong: z.boolean(),
  mutate: z.boolean(),
  mutants: count,
  minKilled: z.number().min(0).max(1),
  race: z.boolean(),
  best: count,
  confidence: confidenceSchema,
  stopAtWidth: widthSchema,
  adaptiveRepeats: z.boolean(),
  signal: z.instanceof(AbortSignal),
  onTrial: listener,
  onEvent: listener,
  onMessage: listener,
  onLog: listener,
};
const optionsSchema = z.object(OPTIONS).partial();
const REQUIRED = { suites: z.object({ suites: names.min(1) }), redis: z.object({ redis: z.string() }) };

/** Flags and JSON fields whose option has another name. */
const OTHER_NAMES: Record<string, string> = { n: 'repeats', maxiter: 'maxIterations', budgetusd: 'budget' };

/**
 * `caller` is the function's name, for the message. An unknown option is ignored, since programs pass on objects that
 * hold more, unless it looks like a slip for a known one: ignoring that could spend money or drop a gate.
 */
export function checkOptions(caller: string, options: object, required?: keyof typeof REQUIRED): void {
  parseInput(optionsSchema, options, `the options of ${caller}`);
  if (required) parseInput(REQUIRED[required], options, `the options of ${caller}`);
  for (const given of Object.keys(options).filter((name) => !Object.hasOwn(OPTIONS, name))) {
    const lower = given.toLowerCase();
    const meant = Object.keys(OPTIONS).find(
      (name) => name === OTHER_NAMES[lower] || [lower, `${lower}s`].includes(name.toLowerCase()),
    );
    if (meant && !(meant in options)) throw new UserError(`${caller} has no option "${given}". Use "${meant}".`);
  }
}

export function checkText(caller: string, values: Record<string, unknown>): void {
  parseInput(z.record(z.string(), z.string()), values, `the arguments of ${caller}`);
}
