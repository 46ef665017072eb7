// The check code of a declared test that has a `junit` check. It is apart from checks-bundle.ts so that other tests
// neither carry an XML parser nor change their hash with it.
import { junit } from '../../authoring/junit.ts';
import type { Check } from '../../authoring/types.ts';
import type { DataOf } from '../check-data.ts';
import { declaredChecks } from './checks.ts';

export default function checksFrom(data: DataOf<'declared'>): Record<string, Check> {
  const reports = Object.entries(data.checks).flatMap(([name, { junit: path, run = '', cases }]) =>
    path ? [[name, junit(path, { run, cases })] as const] : [],
  );
  return { ...declaredChecks(data), ...Object.fromEntries(reports) };
}
