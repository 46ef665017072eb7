// Runs check functions, away from the worker's main thread and its environment.
// A trial waits for it to start, so it must not load the whole of the shared package.

import { existsSync, realpathSync } from 'node:fs';
import { parentPort } from 'node:worker_threads';
import { messageOf } from '@evalfarm/shared';
import type { Check, CheckContext, Step, Suite, Test } from '@evalfarm/suites/authoring';
import {
  BrokenCheck,
  failure,
  parseCheckScore,
  parseGroupScores,
  parseTextToJudge,
  withOutput,
} from './check-score.ts';
import { type CallContainer, createContext } from './context.ts';
import type { CheckCode, CheckScore, FromThread, GradingRequest, ToThread } from './messages.ts';

interface CheckModule {
  default: Suite | Test | ((data: unknown) => Step['checks']);
}

const SCHEDSTAT = existsSync('/proc/thread-self/schedstat') ? realpathSync('/proc/thread-self/schedstat') : undefined;

let loads = 0;
const keptModules = new Map<string, Promise<CheckModule>>();

function importCode({ text = '', keptAs }: CheckCode): Promise<CheckModule> {
  const kept = keptAs && keptModules.get(keptAs);
  if (kept) return kept;
  // A new URL gives a new instance of the module, so that no state passes from one trial to another.
  const module = import(`data:text/javascript;base64,${Buffer.from(text).toString('base64')}#${loads++}`);
  if (keptAs) keptModules.set(keptAs, module);
  return module;
}

async function loadChecks({ code, test: name, stepIndex, data }: GradingRequest): Promise<Step['checks']> {
  try {
    const module = await importCode(code);
    if (typeof module.default === 'function') return module.default(data);
    const exported = module.default;
    const test = 'tests' in exported ? exported.tests.find((candidate) => candidate.name === name) : exported;
    if (!test) throw new Error(`it has no test "${name}" here; a suite must list the same tests each time it loads`);
    return (('steps' in test ? test.steps[stepIndex] : test) as Step).checks;
  } catch (error) {
    throw new BrokenCheck(`could not be loaded on the worker: ${messageOf(error).slice(0, 500)}`);
  }
}

function functionOf(check: Check): (context: CheckContext) => unknown {
  if ('rubric' in check) return check.text ?? (({ answer }) => answer);
  return 'group' in check ? check.group : 'check' in check ? check.check : check;
}

async function runCheck(
  check: Check | undefined,
  { context, recentOutput }: ReturnType<typeof createContext>,
): Promise<CheckScore[]> {
  if (!check) throw new BrokenCheck('is missing on the worker; a suite must list the same checks each time it loads');
  let value: unknown;
  try {
    value = await functionOf(check)(context);
  } catch (error) {
    // Nothing that the agent does can leave a name undefined in the check's own code.
    if (error instanceof ReferenceError) throw new BrokenCheck(`threw ReferenceError: ${error.message}`);
    const threw = error instanceof Error ? error.name : 'Error';
    return [withOutput({ ...failure(messageOf(error)), threw }, recentOutput())];
  }
  if ('rubric' in check) return [parseTextToJudge(value)];
  return 'group' in check ? parseGroupScores(value) : [withOutput(parseCheckScore(value), recentOutput())];
}

function serve(request: GradingRequest): void {
  const { port } = request;
  const send = (message: FromThread): void => port.postMessage(message);
  const pending = new Map<number, { resolve(value: unknown): void; reject(error: Error): void }>();
  let calls = 0;
  const call = (method: never, ...args: unknown[]): Promise<unknown> =>
    new Promise((resolve, reject) => {
      pending.set(++calls, { resolve, reject });
      send({ type: 'call', id: calls, method, args });
    });
  send({ type: 'started', schedstat: SCHEDSTAT });
  const checks = loadChecks(request);

  port.on('message', async (message: ToThread) => {
    if (message.type === 'reply') {
      if (message.error === undefined) pending.get(message.id)?.resolve(message.value);
      else pending.get(message.id)?.reject(new Error(message.error));
      pending.delete(message.id);
      return;
    }
    try {
      const { referenceFiles } = (request.data ?? {}) as Pick<CheckContext, 'referenceFiles'>;
      const context = createContext({ ...request.outputs, referenceFiles }, call as CallContainer);
      const scores = await runCheck((await checks)[message.name], context);
      const leftTimers = process.getActiveResourcesInfo().includes('Timeout');
      send({ type: 'scored', scores, seen: context.seen, leftTimers });
    } catch (error) {
      send({ type: 'broken', message: messageOf(error) });
    }
  });
}

// A check may leave a promise unawaited, as Promise.all does after its first failure.
process.on('unhandledRejection', () => {});
parentPort?.on('message', serve);
