// The check code of a SWE-bench instance. It has a bundle of its own, so that no other test carries the log parsers.

import { FAIL_TO_PASS, PASS_TO_PASS, PATCH_FILE } from '@evalfarm/shared/patch';
import { clip, shellQuote } from '@evalfarm/shared/text';
import { notAScore } from '../../authoring/driver.ts';
import type { Check, CheckContext, ExecOptions, Verdict } from '../../authoring/types.ts';
import applyPatch from './apply-patch.sh?raw';
import { parserOf } from './logs/index.ts';
import type { LogParser } from './logs/text.ts';
import {
  type CaseLists,
  type ListResult,
  type Resolution,
  resolutionOf,
  scriptToRun,
  testOutputOf,
} from './resolution.ts';

export interface Instance extends CaseLists {
  id: string;
  evalScript: string;
  parser: string;
}

const EVAL_FILE = '/eval.sh';
const MAX_LOG_MIB = 64;
const NAMED_FAILURES = 10;
const QUOTED_CHARS = 1200;

type Evaluation = Resolution | { broken: string };

export default function checksFrom(instance: Instance): Record<string, Check> {
  let evaluation: Promise<Evaluation> | undefined;
  const check =
    (list: keyof CaseLists): Check =>
    async (context) => {
      evaluation ??= evaluate(instance, context);
      const result = await evaluation;
      if ('broken' in result) return notAScore(result.broken);
      if (!('problem' in result)) return verdictOn(result[list], list === 'passToPass');
      return { score: 0, reason: list === 'failToPass' ? result.problem : `not shown; see ${FAIL_TO_PASS}` };
    };
  return { [FAIL_TO_PASS]: check('failToPass'), [PASS_TO_PASS]: check('passToPass') };
}

/** Takes the official grader's steps, in a container that holds only the image and the patch file. */
async function evaluate(instance: Instance, { exec, write }: CheckContext): Promise<Evaluation> {
  if ((await exec(`test -s ${PATCH_FILE}`)).exitCode === 1) return { problem: 'the patch is empty' };
  const applied = await exec(`exec bash -c ${shellQuote(applyPatch)} - ${PATCH_FILE} 2>&1`);
  if (applied.exitCode !== 0) return { problem: `the patch does not apply: ${clip(applied.stdout, QUOTED_CHARS)}` };

  await write(EVAL_FILE, scriptToRun(instance.evalScript));
  // The log is not kept in a file, where the patched code could rewrite it.
  const maxOutputBytes = MAX_LOG_MIB * 2 ** 20;
  const { stdout: log, timedOut } = await exec(`exec /bin/bash ${EVAL_FILE} 2>&1`, { maxOutputBytes } as ExecOptions);
  const ending = (): string => testOutputOf(log).trimEnd().slice(-QUOTED_CHARS);
  if (timedOut) return { problem: `the tests timed out, after:\n${ending()}` };
  // The size alone proves no cut, since each invalid byte has become three.
  if (Buffer.byteLength(log) > maxOutputBytes && /\n\[… \d+ bytes cut …\]\n/.test(log))
    return { broken: `the tests printed more than ${MAX_LOG_MIB} MiB` };

  const resolution = resolutionOf(log, parserOf(instance.parser, instance.id) as LogParser, instance);
  return 'problem' in resolution ? { problem: `${resolution.problem}. It ends:\n${ending()}` } : resolution;
}

/** The guard gives 0 for any failure. */
function verdictOn({ passed, failures }: ListResult, isGuard: boolean): Verdict {
  if (failures.length === 0) return true;
  const total = passed + failures.length;
  const named = failures.slice(0, NAMED_FAILURES).map(({ id, status }) => `${clip(id, 160)} (${status})`);
  const more = failures.length > named.length ? `, and ${failures.length - named.length} more` : '';
  return {
    score: isGuard ? 0 : passed / total,
    reason: `${failures.length} of ${total} do not pass: ${named.join(', ')}${more}`,
  };
}
