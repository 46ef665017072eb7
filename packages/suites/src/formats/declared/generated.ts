// A declared check on generated inputs. Its oracle is always the reference.
import {
  type Comparison,
  type DataOptions,
  jsonOf,
  numbersIn,
  sameData,
  sameJson,
  sameLines,
  sameText,
} from '../../authoring/compare.ts';
import { type GeneratedCheck, generated } from '../../authoring/generated/check.ts';
import { type CommandOutput, command, sameOutput } from '../../authoring/generated/commands.ts';
import { nodeFunction, pythonFunction } from '../../authoring/generated/functions.ts';
import type { Random } from '../../authoring/generated/random.ts';
import type { DeclaredGenerated, Shape } from '../check-data.ts';

function textOf(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

export function drawShape(shape: Shape, random: Random): unknown {
  const draw = (inner: Shape): unknown => drawShape(inner, random);
  if (typeof shape !== 'object' || shape === null) return shape;
  if (Array.isArray(shape)) return shape.map(draw);
  if ('int' in shape) return random.int(...shape.int);
  if ('oneOf' in shape) return draw(random.pick(shape.oneOf));
  if ('text' in shape) return random.text(shape.text, shape);
  if ('concat' in shape) return shape.concat.map(draw).map(textOf).join('');
  if ('fields' in shape)
    return Object.fromEntries(Object.entries(shape.fields).map(([key, inner]) => [key, draw(inner)]));
  const items = random.list(() => draw(shape.list), shape);
  return shape.join === undefined ? items : items.map(textOf).join(shape.join);
}

function stdoutComparison(
  kind: DeclaredGenerated['compare'],
  options: DataOptions,
): (actual: CommandOutput, expected: string) => Comparison {
  return (actual, expected) => {
    // A reference that refuses the input prints no JSON.
    if (kind === 'json' && expected.trim()) return sameJson(actual, jsonOf(expected), options);
    if (kind === 'number') return sameData(numbersIn(actual.stdout), numbersIn(expected), options);
    return kind === 'lines' ? sameLines(actual, expected) : sameText(actual, expected);
  };
}

export function generatedCheck(
  { python, node, args = [], stdin = '', compare, count, seed }: DeclaredGenerated,
  { run, ...options }: DataOptions & { run?: string },
): GeneratedCheck {
  const common = { oracle: 'reference', count, seed } as const;
  if (run === undefined) {
    const [, file = '', name] = /^(.+)#(.+)$/.exec(node ?? '') ?? [];
    return generated({
      ...common,
      input: (random) => args.map((shape) => drawShape(shape, random)),
      program: python ? pythonFunction(python) : nodeFunction(file, name),
      compare: (actual, expected) => sameData(actual, expected, options),
    });
  }
  return generated({
    ...common,
    input: (random) => ({
      args: args.length > 0 ? args.map((shape) => textOf(drawShape(shape, random))) : undefined,
      stdin: textOf(drawShape(stdin, random)) || undefined,
    }),
    program: command(run),
    compare: (actual, expected) => sameOutput(actual, expected, stdoutComparison(compare, options)),
  });
}
