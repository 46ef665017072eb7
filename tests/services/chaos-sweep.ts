// What the chaos run sweeps, and how its trials are held against those of a run without faults.
import { setTimeout as sleep } from 'node:timers/promises';
import { type MockReply, type MockScript, runsCommands } from '@evalfarm/models/mock';
import type { TrialDetail, TrialRecord } from '@evalfarm/results';
import type { Fleet } from './fleet.ts';

export const SWEEP = 's -m mock/keen -m mock/lazy';

/** The agent makes the first few of these, and each has a check. */
const ITEMS = ['a', 'b', 'c', 'd'];

/** Counts the PUTs to each path, so a service that is left from an earlier attempt changes the score. */
const COUNTER = `const counts = {};
http.createServer(({ method, url }, reply) => {
  if (method === 'PUT') counts[url] = (counts[url] ?? 0) + 1;
  reply.end(String(counts[url] ?? 0));
}).listen(8000)`;

function checkEach(check: (item: string) => object): object {
  return Object.fromEntries(ITEMS.map((item) => [item, check(item)]));
}

const touch = (item: string): string => `touch ${item}`;
const FILES = { make: touch, fields: { checks: checkEach((item) => ({ succeeds: `test -f ${item}` })) } };
const JUDGED = {
  make: touch,
  fields: { checks: { listed: { run: 'ls -m', rubric: ITEMS.map((item) => `Lists the file ${item}`) } } },
};
const WITH_SERVICE = {
  make: (item: string): string => `curl -s -X PUT counter:8000/${item}`,
  fields: {
    services: { counter: { command: ['node', '-e', COUNTER], healthcheck: 'curl -sf localhost:8000' } },
    checks: checkEach((item) => ({ run: `curl -s counter:8000/${item}`, equals: '1' })),
  },
};
const KINDS = [FILES, JUDGED, WITH_SERVICE, FILES, FILES, FILES, FILES, JUDGED, WITH_SERVICE, FILES];

export const TESTS = KINDS.map(({ fields }, index) => ({ name: `t${index}`, prompt: String(index), ...fields }));

function judge(prompt: string): MockReply {
  const listed = /^BEGIN .*\n(.*)/m.exec(prompt)?.[1]?.split(', ') ?? [];
  const met = listed.includes(/Lists the file (\w)/.exec(prompt)?.[1] ?? '');
  return { text: JSON.stringify({ reason: `It lists ${listed.length} files.`, met }) };
}

/** Plays the models and the judges. It keeps the run from outpacing the faults, so a quick machine sees as many. */
export class ChaosProvider {
  /** The trials that may still get their last reply. */
  allowance = Number.POSITIVE_INFINITY;

  /** The test and the model fix the score, which is anything from 0 to 1. */
  readonly script: MockScript = async (request) => {
    if (request.model.includes('judge')) return { ...judge(request.prompt), latencyMs: 50 };
    const test = Number(request.prompt);
    const count = (test + (request.model === 'keen' ? 2 : 0)) % (ITEMS.length + 1);
    if (request.toolResults >= count) {
      while (this.allowance <= 0) await sleep(50);
      this.allowance--;
    }
    const { make } = KINDS[test] ?? FILES;
    return { ...(await runsCommands(ITEMS.slice(0, count).map(make))(request)), latencyMs: 50 };
  };
}

function verdictOf({ status, score, checks, ended, error }: TrialRecord): string {
  return `${status} ${score} (${checks.map((check) => check.score)}) ${ended ?? error?.message}`;
}

/** A line for each turn of the attempt, which is by default the one that counts. */
async function turnsOf(fleet: Fleet, trial: string, attempt?: number): Promise<string[]> {
  const { trace }: TrialDetail = JSON.parse(
    await fleet.get(`/api/trials/${trial}${attempt ? `?attempt=${attempt}` : ''}`),
  );
  return trace.map(({ text, toolCalls }) => text + JSON.stringify(toolCalls.map((call) => call.arguments)));
}

/**
 * Each trial must have the verdict and the turns that it has without faults, and each of its other attempts the first of
 * those turns. `partialTraces` counts such attempts that kept any.
 */
export async function compareWithCalm(
  fleet: Fleet,
  trials: TrialRecord[],
  calm: TrialRecord[],
): Promise<{ problems: string[]; partialTraces: number }> {
  const problems: string[] = [];
  let partialTraces = 0;
  if (new Set(calm.map(({ score }) => score)).size <= ITEMS.length) problems.push('the calm run lacks some scores');
  for (const expected of calm) {
    const [verdict, turns] = [verdictOf(expected), await turnsOf(fleet, expected.trial)];
    if (expected.status !== 'scored') problems.push(`in the calm run, ${expected.trial} is ${verdict}`);
    for (const one of trials.filter(({ test, model }) => test === expected.test && model === expected.model)) {
      const report = (what: string): number => problems.push(`${one.trial} ${what}`);
      if (verdictOf(one) !== verdict) report(`is ${verdictOf(one)}, and without faults ${verdict}`);
      if (Boolean(one.reused) !== (one.repeat === expected.repeat)) report(one.reused ? 'is reused' : 'is not reused');
      if (String(await turnsOf(fleet, one.trial)) !== String(turns)) report('has other turns than without faults');
      for (let attempt = 1; attempt < one.attempts; attempt++) {
        const kept = await turnsOf(fleet, one.trial, attempt);
        if (String(kept) !== String(turns.slice(0, kept.length))) report(`has wrong turns in attempt ${attempt}`);
        if (kept.length > 0) partialTraces++;
      }
    }
  }
  return { problems, partialTraces };
}
