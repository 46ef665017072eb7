import * as z from 'zod';
import { MAX_GENERATED_INPUTS } from '../../authoring/generated/check.ts';
import type { DeclaredCheck, DeclaredGenerated, Shape } from '../check-data.ts';

const MAX_LENGTH = 10_000;
const length = { min: z.int().min(0).max(MAX_LENGTH).optional(), max: z.int().min(0).max(MAX_LENGTH).optional() };
const isInOrder = ({ min = 0, max = min }: { min?: number; max?: number }): boolean => min <= max;

const shape: z.ZodType<Shape> = z.lazy(() =>
  z.union(
    [
      z.string(),
      z.number(),
      z.boolean(),
      z.null(),
      z.array(shape),
      z.strictObject({
        int: z.tuple([z.int(), z.int()]).refine(([min, max]) => min <= max, 'expected the lower number first'),
      }),
      z.strictObject({ oneOf: z.array(shape).min(1) }),
      z.strictObject({ text: z.string().min(1), ...length }).refine(isInOrder, '"min" is above "max"'),
      z.strictObject({ list: shape, join: z.string().optional(), ...length }).refine(isInOrder, '"min" is above "max"'),
      z.strictObject({ concat: z.array(shape) }),
      z.strictObject({ fields: z.record(z.string(), shape) }),
    ],
    {
      error:
        'expected a plain value, a list, or one of { int }, { oneOf }, { text }, { list }, { concat } and { fields }',
    },
  ),
);

/** The published JSON Schema leaves a shape open, since a program that walks it may not expect a cycle. */
const openShape = z.unknown().pipe(shape);

export const generatedInput = z
  .strictObject({
    python: z
      .string()
      .regex(/^[\w.]+\.\w+$/, 'expected module.function')
      .optional(),
    node: z
      .string()
      .regex(/^.+#[\w$]+$/, 'expected file#export, such as "sum.js#total"')
      .optional(),
    args: z.array(openShape).optional(),
    stdin: openShape.optional(),
    compare: z.enum(['text', 'lines', 'json', 'number']).optional().describe("How a command's stdout is compared."),
    count: z.int().min(1).max(MAX_GENERATED_INPUTS).optional(),
    seed: z.int32().optional(),
  })
  .describe('Compares the command in `run`, or a function, with the reference solution on generated inputs.');

export function generatedProblem(
  { python, node, args, stdin, compare }: DeclaredGenerated,
  { run, tolerance, extraKeys }: DeclaredCheck,
): string | undefined {
  if ([run, python, node].filter(Boolean).length !== 1)
    return 'needs one thing to try: "run" beside "generated", or "python" or "node" inside it';
  if (!run && (stdin !== undefined || compare))
    return `"${compare ? 'compare' : 'stdin'}" is for a command, not a function`;
  if (!args && stdin === undefined) return '"generated" needs the shape of an input, in "args" or "stdin"';
  if (run && extraKeys && compare !== 'json') return '"extraKeys" needs "compare: json"';
  const comparesNumbers = !run || compare === 'json' || compare === 'number';
  return tolerance && !comparesNumbers ? '"tolerance" needs "compare: number" or "compare: json"' : undefined;
}
