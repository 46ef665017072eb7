// The check code of a declared test that has a `generated` check. Like junit-bundle.ts, it is apart so that other tests
// do not change their hash with it.
import type { Check } from '../../authoring/types.ts';
import type { DataOf } from '../check-data.ts';
import { generatedCheck } from './generated.ts';
import otherChecks from './junit-bundle.ts';

export default function checksFrom(data: DataOf<'declared'>): Record<string, Check> {
  const made = Object.entries(data.checks).flatMap(([name, { generated, run, tolerance, extraKeys }]) =>
    generated ? [[name, generatedCheck(generated, { run, tolerance, extraKeys })] as const] : [],
  );
  return { ...otherChecks(data), ...Object.fromEntries(made) };
}
