import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { productPath } from '@evalfarm/shared';
import { beforeAll, describe, expect, test } from 'vitest';
import { defaultImage, runProgram } from './services/engine.ts';
import { until } from './services/process.ts';
import { docker, partsOf } from './support/docker.ts';
import { HARBOR_TASKS, harborFiles } from './support/harbor-tasks.ts';
import { onCleanUp, Project } from './support/project.ts';
import { separateVerifierTasks } from './support/separate-verifier-tasks.ts';
import { buildSweBenchImage, instanceRow } from './support/swebench.ts';

/** Pipes a script into the shell. */
function typeInto(project, args, script) {
  const { child, done } = project.start(`shell ${args}`);
  child.stdin.on('error', () => {}).end(script);
  return done;
}

/** The worker whose container has this host name. */
function workerOf(container) {
  return docker('inspect', '--format', '{{index .Config.Labels "evalfarm.worker"}}', container);
}

describe("a trial's shell", () => {
  const project = new Project({
    's.eval.yaml': JSON.stringify({
      name: 's',
      tests: [
        {
          name: 'sum',
          prompt: 'p',
          files: { 'sum.sh': 'echo 0', old: '' },
          hidden: { want: '3\n' },
          setup: 'od -An -N8 -tx8 /dev/urandom >token; cp token token.copy',
          limits: { memory: '300m', processes: 99, disk: '50m' },
          checks: { right: { succeeds: 'sh sum.sh | cmp - want' }, 'old is gone': { succeeds: '! test -e old' } },
          solutions: { wrong: { near: "echo 'echo 2' >sum.sh; rm old; ln -s sum.sh link; cp token seen" } },
        },
        {
          name: 'broken',
          prompt: 'p',
          setup: 'echo no such thing; exit 9',
          checks: { c: { succeeds: 'true' } },
          solutions: { wrong: { near: 'true' } },
        },
      ],
    }),
  }).shortenTimers('trialRetry');
  beforeAll(() => project.output('run s -a solution:near', { exitCode: 3 }));

  test("has the agent's workspace and the sandbox's limits, grades it as it is edited, and passes the exit code on", async () => {
    const { code, stdout, stderr } = await typeInto(
      project,
      '1',
      `ls | xargs; cmp token seen && readlink link; id -u; echo $HOME; ls /sys/class/net; ulimit -f
      grep -E 'NoNewPrivs|CapEff' /proc/self/status; cat /proc/self/oom_score_adj
      cd /sys/fs/cgroup; cat memory.max pids.max memory/memory.limit_in_bytes pids/pids.max 2>/dev/null; cd /workspace
      evalfarm-check; echo $?; echo 'echo 3' >sum.sh; evalfarm-check; echo $?; test -e want; echo $?
      echo to-stderr >&2; exit 7`,
    );
    expect(stdout.split('\n')).toEqual([
      ...['link seen sum.sh token token.copy', 'sum.sh', '1000', expect.stringMatching(/^\/home\//), 'lo', '51200'],
      ...['CapEff:\t0000000000000000', 'NoNewPrivs:\t1', '1000', String(300 * 2 ** 20), '99'],
      ...[expect.stringMatching(/^✗ right: /), '✓ old is gone', '1 of 2 checks passed', '1'],
      ...['✓ right', '✓ old is gone', '2 of 2 checks passed', '0', '1', ''],
    ]);
    expect(stderr).toMatch(
      /^Trial \S+\.1 \(sum\).*as the agent left it.*evalfarm-check.*\n {2}sh sum.sh \| cmp - want\n.*to-stderr\n$/s,
    );
    expect(code).toBe(7);
  });

  test('runs a command with its words as they are, on binary input, with the hidden files if asked', async () => {
    const script = 'cat want; printf "%s\\n" "$1"; sha256sum >&2; exit 3';
    const { child, done } = project.start(['shell', '1', '--hidden', '--', 'sh', '-c', script, '-', '$a b']);
    const input = Buffer.alloc(3_000_000, Buffer.from([0, 255, 4, 13, 10]));
    child.stdin.end(input);
    const hash = createHash('sha256').update(input).digest('hex');
    expect(await done).toEqual({ code: 3, stdout: '3\n$a b\n', stderr: `${hash}  -\n` });
  });

  test('has a terminal if its caller has one', async () => {
    const driver = productPath('tests/fixtures/type_in_terminal.py');
    const words = [driver, process.execPath, project.program, 'shell', '1', '--start'];
    const { stdout } = await runProgram('python3', words, { cwd: project.dir, env: project.env });
    expect(stdout).toMatch(/before the first prompt.*size=31 97.*\^C.*after=echo 0.*exit code 5, echo is back/s);
  });

  test('leaves nothing behind when it is stopped', async () => {
    const { child, output, done } = project.start(['shell', '1', '--', 'sh', '-c', 'hostname; exec sleep 1000']);
    await until(() => output.stdout.endsWith('\n'));
    const worker = workerOf(output.stdout.trim());
    expect(partsOf(worker)).toHaveLength(1);
    child.kill('SIGTERM');
    expect((await done).code).toBe(130);
    expect(partsOf(worker)).toEqual([]);
  });

  test('comes from a server, whose checks run only with --trust', async () => {
    const view = project.start('view --json --listen 0');
    onCleanUp(() => view.child.kill());
    await until(() => view.output.stdout.includes('}'));
    const args = `1 --server ${JSON.parse(view.output.stdout).url}`;
    expect(await typeInto(new Project(), args, 'cat sum.sh; evalfarm-check')).toMatchObject({
      code: 2,
      stdout: 'echo 2\n',
      stderr: expect.stringMatching(/\nerror: the checks are a server's code.*--trust\n$/),
    });
  });

  test.each([
    ['2', /cannot be rebuilt: it ended before its workspace was stored .*no such thing.*Add --start/],
    ['s --test broken', /Test broken cannot be rebuilt: .*exited with 9: no such thing/],
    ['s', /one test, and 2 are selected/],
    ['1 --step 2', /--step: the test has 1 step, not 2/],
    ['1 --json', /shell has no --json/],
  ])('shell %s says why it does not open', async (args, message) => {
    expect(await typeInto(project, args, '')).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
  });
});

test("a test's starting state has its setup and its services, which go with the shell", async () => {
  const web = { command: 'exec python3 -m http.server 8000', healthcheck: { command: 'curl -sf localhost:8000' } };
  const project = new Project().suite({
    name: 't',
    prompt: 'p',
    setup: 'echo made >made',
    services: { web: { ...web, healthcheck: { ...web.healthcheck, interval: '200ms', retries: 1000 } } },
    checks: { up: async ({ fetch }) => (await fetch('http://web:8000/')).ok, kind: { rubric: 'It is kind.' } },
  });
  const { child, output, done } = project.start('shell s');
  child.stdin.write('hostname\n');
  await until(() => output.stdout.endsWith('\n') || child.exitCode !== null);
  const worker = workerOf(output.stdout.trim() || output.stderr);
  child.stdin.end('cat made; curl -sf web:8000 >/dev/null && evalfarm-check');
  expect(await done).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/\nmade\n✓ up\n- kind: needs a judge\n1 of 1 check passed\n$/),
  });
  expect(partsOf(worker)).toEqual([]);
});

test('a trial opens at any step, in its own image after the tag has moved, and from a bundle only with --trust', async () => {
  const image = `evalfarm-test-shell-${process.pid}`;
  const build = (mark) =>
    execFileSync('docker', ['build', '-q', '-t', image, '-'], {
      input: `FROM ${defaultImage()}\nENV MARK=${mark}`,
      stdio: 'pipe',
    });
  const ids = [build('old')];
  onCleanUp(() => docker('rmi', '--force', ...ids.map((id) => id.toString().trim())));
  const step = { prompt: 'p', checks: { c: () => true } };
  const project = new Project().suite({
    name: 't',
    image,
    steps: [step, step],
    solutions: { reference: ['touch one', 'mv one two'] },
  });
  await project.output('run s -a reference');
  ids.push(build('new'));
  expect((await typeInto(project, '1', 'echo $MARK *')).stdout).toBe('old two\n');

  await project.output('export --out r.evalfarm');
  await project.output('import r.evalfarm --store theirs');
  expect((await typeInto(project, '1 --store theirs', '')).stderr).toMatch(/came in the bundle.*Add --trust/);
  expect((await typeInto(project, '1 --store theirs --trust --step 1', 'ls')).stdout).toBe('one\n');
});

test('a trial of release 0.1.0 opens, and an imported one says that it cannot', async () => {
  const recorded = (name) => readFileSync(productPath(`tests/release/0.1.0/recorded/${name}`));
  const project = new Project({ '.evalfarm/store/evalfarm.db': gunzipSync(recorded('store.db.gz')) });
  const { scored, imported } = JSON.parse(recorded('runs.json').toString());
  expect(await project.trial(`${scored}.1`)).toMatchObject({ passed: true });
  expect(await typeInto(project, `${scored}.1`, 'evalfarm-check')).toMatchObject({ code: 0 });
  expect((await typeInto(project, `${imported}.1`, '')).stderr).toContain('cannot be rebuilt: it was imported');
});

test("a Harbor trial has its workspace, and --hidden its tests or its verifier's container", async () => {
  const image = defaultImage();
  const tasks = { a: HARBOR_TASKS.users, b: separateVerifierTasks(image)['own-image'] };
  const project = new Project(harborFiles(tasks, image));
  await project.output('run tasks -a reference');
  const byHand = '/tests/test.sh >/dev/null; cat /logs/verifier/reward.txt';

  expect(await typeInto(project, '1', 'whoami; ls /tests; evalfarm-check; echo still here')).toMatchObject({
    stdout: 'worker\n✓ reward\n1 of 1 check passed\nstill here\n',
    stderr: expect.stringContaining('note: only /app is as the agent left it'),
  });
  expect((await typeInto(project, '1 --hidden', byHand)).stdout).toBe('1\n');
  expect((await typeInto(project, '2 --hidden', 'ls /only-here /app; evalfarm-check')).stdout).toBe(
    '/only-here\n\n/app:\nout.txt\n✓ reward\n1 of 1 check passed\n',
  );
  expect((await typeInto(project, '2', 'ls; echo 3 >/logs/artifacts/note; evalfarm-check; echo $?')).stdout).toBe(
    'other.txt\nout.txt\n✓ reward\n1 of 1 check passed\n0\n',
  );
});

test("a SWE-bench trial has the instance's environment, its patch is graded, and --hidden adds the eval script", async () => {
  buildSweBenchImage();
  const project = new Project({ 'rows.jsonl': JSON.stringify(instanceRow('calc')) });
  await project.output('run rows.jsonl -a reference');
  const { stdout, stderr } = await typeInto(
    project,
    '1 --hidden',
    'echo $CONDA_DEFAULT_ENV; git diff HEAD --name-only; evalfarm-check; bash /eval.sh 2>&1 </dev/null | grep -c ^PASSED',
  );
  expect(stdout).toMatch(/^testbed\ncalc.py\n✓ FAIL_TO_PASS\n✓ PASS_TO_PASS\n2 of 2 checks passed\n3\n$/s);
  expect(stderr).toContain('By hand:\n  bash /eval.sh');
});
