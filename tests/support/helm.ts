import { execFileSync } from 'node:child_process';
import { productPath } from '@evalfarm/shared';
import { runProgram } from '../services/engine.ts';

export const CHART = productPath('deploy/helm/evalfarm');
const HELM = execFileSync(productPath('scripts/lib/helm'), { encoding: 'utf8' }).trim();

export function helm(...args) {
  return runProgram(HELM, args);
}

/** Runs a Helm command that takes values. These win over any file in `args`. */
export async function helmWithValues(args, values) {
  const running = helm(...args, '--values', '-');
  running.child.stdin.end(JSON.stringify(values));
  return (await running).stdout;
}
