import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { commands, Project, scores } from './support/project.ts';
import { testWithScript, WORK, WORK_CHECKS } from './support/work.ts';

describe('an agent that misbehaves', () => {
  const project = new Project().setTimers({ relayReply: 20_000 });
  let trials = {};

  beforeAll(async () => {
    const daemons = `(trap '' TERM; sleep 1000) & setsid sh -c 'while :; do date +%N >> log; done' & while [ ! -s log ]; do :; done`;
    const quiet = {
      'nothing runs': async ({ exec }) => (await exec('pgrep -x "sleep|date|sh"')).stdout === '',
      'nothing changes': async ({ exec }) =>
        (await exec('a=$(cksum log); sleep 0.3; test "$a" = "$(cksum log)"')).exitCode === 0,
    };
    const oddFiles = [
      "ln -s /etc/passwd link; ln -s / root; mkfifo fifo; truncate -s 300M sparse; echo x > $'new\\nline'",
      "echo x > $'bad\\xff'; mkdir locked; echo x > locked/f; chmod 0 locked",
    ];
    project.suite(
      testWithScript('daemon', daemons, { checks: quiet }),
      testWithScript('daemon-in-place', daemons, { checks: quiet, grading: 'in-place' }),
      testWithScript('fork-bomb', `python3 -c 'import os\nwhile True:\n  try: os.fork()\n  except OSError: pass'`, {
        limits: { timeout: '10s', processes: 64, cpus: 0.5 },
      }),
      testWithScript('memory-hog', `python3 -c 'x = []\nwhile True: x.append(b"x" * 2**20)'`, {
        limits: { memory: '128m' },
      }),
      testWithScript('one-big-file', 'cat /dev/zero > big', { limits: { disk: '20m' } }),
      testWithScript('many-big-files', 'for i in $(seq 40); do head -c 5M /dev/zero > /tmp/$i; done; sleep 1000', {
        limits: { disk: '20m' },
      }),
      testWithScript('kill-all', 'kill -9 -1; kill -9 $$'),
      testWithScript('kill-all-as-root', 'kill -9 -1; sleep 1000', { user: 'root' }),
      testWithScript('hard-link', 'ln work.txt a; ln work.txt z; kill -9 -1; sleep 1000', {
        user: 'root',
        checks: { copies: async ({ exec }) => (await exec('cat a work.txt z')).stdout === 'work\n'.repeat(3) },
      }),
      testWithScript('kill-all-in-place', 'kill -9 -1; sleep 1000', { user: 'root', grading: 'in-place' }),
      testWithScript('freeze-relay', 'kill -STOP $PPID; sleep 1000', { user: 'root', limits: { timeout: '10s' } }),
      testWithScript('garble-relay', 'echo some nonsense > /proc/$PPID/fd/1; sleep 1000', { user: 'root' }),
      testWithScript('delete-workspace', 'cd /; rm -rf /workspace; ln -s /etc /workspace', { user: 'root' }),
      testWithScript('program-kills-grading', '', { user: 'root', run: 'kill -9 -1; sleep 1000' }),
      testWithScript('odd-files', oddFiles.join('\n'), {
        checks: {
          ...WORK_CHECKS,
          link: async ({ exec }) => (await exec('readlink link')).stdout === '/etc/passwd\n',
          locked: async ({ exec }) => (await exec('stat -c %a locked')).stdout === '0\n',
          newline: async ({ read }) => (await read('new\nline')) === 'x\n',
          'left out': async ({ exec }) => (await exec('test -e fifo')).exitCode === 1,
          sparse: async ({ exec }) => (await exec('stat -c "%s %b" sparse')).stdout === `${300 * 2 ** 20} 0\n`,
          'reading a FIFO': ({ exec, read }) =>
            exec('mkfifo f')
              .then(() => read('f'))
              .catch((error) => /not a regular/.test(error.message)),
        },
      }),
      testWithScript('neighbour', 'sleep 5'),
    );
    trials = await project.sweep('s -a reference --concurrency 14');
  });

  test.each(['daemon', 'daemon-in-place'])('%s: nothing of it runs once grading starts', (name) => {
    expect(scores(trials[name])).toEqual({ 'nothing runs': 1, 'nothing changes': 1 });
  });

  test.each([
    ['fork-bomb', 'timeout', 'limit of 64 processes'],
    ['memory-hog', 'oom', 'memory limit of 128 MiB'],
    ['one-big-file', 'crash', 'disk limit of 20 MiB'],
    ['many-big-files', 'crash', 'disk limit of 20 MiB'],
    ['kill-all', 'crash', 'exited with 137'],
    ['kill-all-as-root', 'crash', 'killed or hung from inside'],
    ['hard-link', 'crash', 'killed or hung from inside'],
    ['garble-relay', 'crash', 'killed or hung from inside'],
    ['freeze-relay', 'timeout', 'killed or hung from inside'],
  ])('%s is graded once, with the cause named', (name, ended, cause) => {
    expect(trials[name]).toMatchObject({ status: 'scored', ended, score: 1, attempts: 1 });
    expect(trials[name].notes.join()).toContain(cause);
  });

  test.each(['kill-all-in-place', 'delete-workspace', 'program-kills-grading'])('%s cannot escape its zero', (name) => {
    expect(trials[name]).toMatchObject({ status: 'scored', score: 0, attempts: 1 });
  });

  test('leaves its neighbours untouched', () => {
    expect(trials.neighbour).toMatchObject({ ended: 'end_turn', score: 1, attempts: 1, notes: [] });
  });

  test('may leave links, FIFOs, sparse files and odd names', async () => {
    const trial = trials['odd-files'];
    expect(trial.checks.filter(({ score }) => score < 1)).toEqual([]);
    expect(trial.notes.join()).toMatch(/2 files left out.*not UTF-8.*"fifo"/);
    await project.output(`show ${trial.trial} --workspace w.tgz`);
    const listing = execFileSync('tar', ['-tvf', join(project.dir, 'w.tgz')], { encoding: 'utf8' });
    expect(listing).toMatch(/^l.* link -> \/etc\/passwd$/m);
    expect(listing.trim().split('\n')).toHaveLength(7);
  });
});

test('a timeout in mid-work keeps the trace, the output and the tokens, and grades the work', async () => {
  const project = new Project().suite({
    name: 't',
    prompt: commands(`${WORK}; echo so far`, 'sleep 1000'),
    checks: WORK_CHECKS,
  });
  await project.provider();
  const { t } = await project.sweep('s -m a/m --timeout 20s');
  expect(t).toMatchObject({ ended: 'timeout', score: 1, turns: 2, usage: { inputTokens: 200, outputTokens: 40 } });
  expect((await project.trial(1)).trace[1].input).toMatchObject([{ role: 'tool', text: 'so far\n' }]);
});
