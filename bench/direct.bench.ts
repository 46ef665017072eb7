// Trials without a container: `direct` on questions, with a mock provider that answers at once. docs/speed.md has the figures.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { MockScript } from '@evalfarm/models/mock';
import { formatBytes } from '@evalfarm/shared';
import { type Fleet, withFleet } from '../tests/services/fleet.ts';
import { runScenarios } from './timing.ts';

const TRIALS = Number(process.env.TRIALS ?? 10_000);
const WORKER_FLAGS = process.env.SLOTS ? ['--slots', process.env.SLOTS] : [];
const MS_PER_TICK = 10;

/** Each trial has a test of its own, so nothing that is kept for a test serves two. */
const QUESTIONS = Array.from({ length: TRIALS }, (_, number) => ({
  question: `What is ${number} + 1?`,
  expected: number + 1,
}));

function cpuMsOf(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1)?.split(' ') ?? [];
  return (Number(fields[11]) + Number(fields[12])) * MS_PER_TICK;
}

/** The log is emptied as it is read, since searching a long one takes the CPU that is being measured. */
async function untilRunEnds({ scheduler }: Fleet): Promise<void> {
  while (!scheduler.stderr.includes('run ended')) {
    scheduler.stderr = scheduler.stderr.slice(-100);
    await sleep(100);
  }
}

/** `isWrong` picks the questions that the model gets wrong, each of which runs a control. */
function measure(name: string, isWrong: (number: number) => boolean): Promise<void> {
  const script: MockScript = ({ prompt }) => {
    const number = Number(/\d+/.exec(prompt));
    return { text: isWrong(number) ? 'I do not know.' : `It is ${number + 1}.` };
  };
  return withFleet({ tests: [], script }, async (fleet) => {
    writeFileSync(join(fleet.folder, 'q.jsonl'), QUESTIONS.map((one) => JSON.stringify(one)).join('\n'));
    const worker = await fleet.startWorker(WORKER_FLAGS);
    const run = await fleet.submit('q.jsonl -a direct -m mock/m');
    const pids = { worker: worker.pid, scheduler: fleet.scheduler.pid, Redis: fleet.redis.pid, mock: process.pid };
    const before = Object.entries(pids).map(([part, pid]) => ({ part, pid, cpuMs: cpuMsOf(pid) }));
    await untilRunEnds(fleet);
    const endedAt = Date.now();
    const spent = before.map(({ part, pid, cpuMs }) => ({ part, ms: (cpuMsOf(pid) - cpuMs) / TRIALS }));

    const { passed, errors } = await fleet.status(run);
    if (errors > 0 || passed !== QUESTIONS.filter((_, number) => !isWrong(number)).length)
      throw new Error(`${passed} trials passed, and ${errors} were errors`);
    const seconds = (endedAt - JSON.parse(await fleet.get(`/api/runs/${run}`)).createdAt) / 1000;
    const total = spent.reduce((sum, { ms }) => sum + ms, 0);
    console.log(
      `${name}: ${TRIALS} trials in ${seconds.toFixed(1)} s, ${Math.round(TRIALS / seconds)} a second. ` +
        `CPU for each: ${total.toFixed(2)} ms (${spent.map(({ part, ms }) => `${part} ${ms.toFixed(2)}`).join(', ')}). ` +
        `The worker's peak memory was ${formatBytes(worker.peakBytes)}`,
    );
  });
}

await runScenarios({
  right: () => measure('every answer right', () => false),
  mixed: () => measure('one answer in four wrong', (number) => number % 4 === 0),
});
