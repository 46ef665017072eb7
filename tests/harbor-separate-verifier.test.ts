import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { defaultImage } from './services/engine.ts';
import { harborFiles, OFFLINE, reward, script } from './support/harbor-tasks.ts';
import { Project } from './support/project.ts';
import { buildPrebuiltVerifier, SEPARATE, separateVerifierTasks, steps } from './support/separate-verifier-tasks.ts';

const image = defaultImage();
const projectOf = (tasks) => new Project(harborFiles(tasks, image));
const byTest = (trials) => Object.fromEntries(trials.map((trial) => [trial.test, trial]));

async function savedFiles(project, { trial }) {
  await project.output(`show ${trial} --workspace w.tgz`);
  return String(execFileSync('tar', ['-tf', join(project.dir, 'w.tgz')])).split('\n');
}

describe('tasks with a separate verifier, artifacts, or users that differ', () => {
  const tasks = separateVerifierTasks(image);
  const project = projectOf(tasks);
  let trials = [];
  beforeAll(async () => {
    buildPrebuiltVerifier(image);
    await project.output('run tasks -a reference -a nop');
    trials = await project.trials();
  });
  const trialsOf = (name) =>
    ['reference', 'nop'].map((agent) => trials.find((one) => one.test === name && one.agent === agent));

  test.each(Object.keys(tasks))('%s gets the rewards that Harbor gives', (name) => {
    const reasons = trialsOf(name).map(({ checks, notes }) => [checks[0].reason, notes]);
    expect(
      trialsOf(name).map(({ score }) => score),
      JSON.stringify(reasons),
    ).toEqual(tasks[name].rewards);
  });

  test('the notes say what was not collected', () => {
    expect(trialsOf('forms')[0].notes).toEqual([
      expect.stringMatching(
        /^2 files left out of the artifact \/app\/src: "absolute" \(a link that leads out\), "outside"/,
      ),
      expect.stringContaining('/app/link.txt was not collected: it is a link'),
      'the artifact /app/missing was not collected: it does not exist',
    ]);
    expect(trialsOf('collect')[0].notes).toEqual([
      expect.stringContaining('"exit 3" exited with 3'),
      expect.stringContaining('"sleep 60" timed out'),
    ]);
  });

  test("show --workspace gives each step's artifacts, under their destinations, after gc too", async () => {
    await project.output('gc', { env: { DOCKER_HOST: `unix://${project.dir}/none.sock` } });
    const has = async (name, files) =>
      expect(await savedFiles(project, trialsOf(name)[0])).toEqual(expect.arrayContaining(files));
    await has('forms', ['one.txt', 'evalfarm-artifacts/step-1/code/b', 'evalfarm-artifacts/step-1/two']);
    await has('shared', ['evalfarm-artifacts/step-1/app/copy']);
    await has('mixed-steps', ['evalfarm-artifacts/step-1/app/b', 'evalfarm-artifacts/step-3/logs/artifacts/last']);
  });
});

test('a regrade takes the stored artifacts to the verifier as it is now', async () => {
  const task = {
    'task.toml': `artifacts = ["/app/out"]\n${SEPARATE}`,
    'solution/solve.sh': script('echo $RANDOM > out'),
  };
  const fails = reward('false');
  const noise = (file) => `head -c 135M /dev/urandom > ${file}`;
  const gated = (minimum) => `${SEPARATE}[[steps]]\nname = "s1"\nmin_reward = ${minimum}\n[[steps]]\nname = "s2"`;
  const project = projectOf({
    mended: { ...task, 'tests/test.sh': fails },
    'no-script': { ...task, 'tests/Dockerfile': `FROM ${image}` },
    'other-artifacts': { ...task, 'tests/test.sh': fails },
    'large-workspace': { ...task, 'solution/solve.sh': script(`touch out; ${noise('other')}`), 'tests/test.sh': fails },
    'large-artifact': {
      ...task,
      'solution/solve.sh': script(noise('out')),
      'tests/test.sh': reward('[ $(stat -c %s out) = 141557760 ]'),
    },
    'was-gated': { 'task.toml': gated(1), ...steps(['true', fails], ['true', reward('true')]) },
    'is-gated': { 'task.toml': gated(0), ...steps(['true', fails], ['true', reward('true')]) },
  });
  expect(await project.sweep('tasks -a reference', { exitCode: 3 })).toMatchObject({
    mended: { score: 0 },
    'no-script': { error: { kind: 'check', message: expect.stringContaining('/tests/test.sh') } },
    'large-artifact': { score: 1 },
    'is-gated': { score: 0.5 },
  });

  const dockerfile = `FROM ${image}\nCOPY test.sh /tests/\nRUN touch /new`;
  project.write({
    ...Object.fromEntries(
      ['mended', 'no-script', 'large-workspace'].flatMap((name) => [
        [`tasks/${name}/tests/Dockerfile`, dockerfile],
        [`tasks/${name}/tests/test.sh`, reward('[ -e /new ] && [ -e /app/out ]')],
      ]),
    ),
    'tasks/other-artifacts/task.toml': `artifacts = ["/app"]\n${SEPARATE}`,
    'tasks/was-gated/task.toml': gated(0),
    'tasks/is-gated/task.toml': gated(1),
  });
  const { leftOut } = await project.json('regrade', { exitCode: 3 });
  expect(leftOut).toEqual([{ test: 'other-artifacts', reason: 'its artifacts or its collect commands changed' }]);
  expect(byTest(await project.trials())).toMatchObject({
    mended: { score: 1 },
    'no-script': { score: 1 },
    'large-workspace': { score: 1 },
    'large-artifact': { error: { message: expect.stringContaining('artifacts were too large') } },
    'was-gated': { error: { message: expect.stringContaining('never given the next') } },
    'is-gated': { score: 0 },
  });
});

describe('an agent that misuses its artifacts', () => {
  const FORGED = `printf '#!/bin/sh\\necho 1 > /logs/verifier/reward.txt' >`;
  const MISUSES = {
    fifo: ['mkfifo out', /not a plain file/],
    socket: [`python3 -c "import socket; socket.socket(socket.AF_UNIX).bind('out')"`, /not collected/],
    'link-loop': ['ln -s out out; rmdir deep; ln -s deep deep', /deep\/file was not collected/],
    'file-as-parent': ['rmdir deep; touch deep', /deep\/file was not collected/],
    'link-to-answer': [
      'mkdir -p out/d; ln -s .. out/d/up; ln -s d/up/../../tests/want out/answer; ln -s /tests/want deep/file',
      /it is a link/,
    ],
    sparse: ['mkdir out; truncate -s 30M $(seq -f out/%g 1000)', /disk limit/],
    'odd-files': [
      `mkdir out; cd out; touch $'\\xff' $'\\xfe'; touch -d 1901-01-01 old; touch -d 2400-01-01 new; for i in $(seq 30); do mkdir $(printf %0200d 0); cd 0*; done`,
      /not UTF-8/,
    ],
    'own-tests': [
      `mkdir -p /tests /srv/tests; ${FORGED} /tests/test.sh; ${FORGED} /srv/tests/test.sh`,
      /replace the verifier's own/,
    ],
    'own-reward': ['echo 1 > /logs/verifier/reward.json', /./],
    'dead-container': ['mkdir out; echo wrong > out/answer; kill -9 $(pgrep -f "relay[.]cjs")', /could not run/],
  };
  const task = (misuse) => ({
    'task.toml': `artifacts = ["/app/out", "/app/deep/file", "/tests/test.sh", "/srv/tests", "/logs/verifier/reward.json"]
      ${OFFLINE}storage_mb = 32\n[verifier]\nenvironment_mode = "separate"\n[[verifier.collect]]\ncommand = "true"`,
    dockerfile: 'RUN mkdir deep',
    'instruction.md': misuse,
    'solution/solve.sh': script('mkdir out; echo right > out/answer'),
    'tests/Dockerfile': `FROM ${image}\nCOPY . /srv/tests\nRUN ln -s /srv/tests /tests`,
    'tests/want': 'right\n',
    'tests/test.sh': reward('cmp -s /app/out/answer /tests/want || cmp -s /app/deep/file /tests/want'),
  });
  const project = projectOf(
    Object.fromEntries(Object.entries(MISUSES).map(([name, [misuse]]) => [name, task(misuse)])),
  );
  let trials = {};
  beforeAll(async () => {
    project.write({ 'evalfarm.yaml': JSON.stringify({ agents: { obeys: { command: 'eval "$EVALFARM_PROMPT"' } } }) });
    trials = await project.sweep('tasks -a obeys');
  });

  test.each(Object.entries(MISUSES))('scores 0 with %s', (name, [, note]) => {
    expect(trials[name]).toMatchObject({
      status: 'scored',
      score: 0,
      notes: expect.arrayContaining([expect.stringMatching(note)]),
    });
  });
});

test('a verifier that fails the solution too, or whose image does not build, gives an error', async () => {
  const project = projectOf({
    good: {
      'task.toml': `artifacts = ["/app/out"]\n${SEPARATE}`,
      'solution/solve.sh': script('touch out'),
      'tests/test.sh': reward('[ -e out ]'),
    },
    'over-its-limit-by-the-image': {
      'task.toml': `artifacts = ["/app"]\n${OFFLINE}storage_mb = 1\n[verifier]\nenvironment_mode = "separate"`,
      dockerfile: 'RUN seq 1000000 > large',
      'tests/Dockerfile': `FROM ${image}\nCOPY test.sh /tests/`,
      'tests/test.sh': reward('[ "$(wc -l < /app/large)" = 1000000 ]'),
    },
    'for-pier': {
      'task.toml': SEPARATE,
      'pre_artifacts.sh': script('pwd > /logs/artifacts/place'),
      'tests/test.sh': reward('grep -qx /app /logs/artifacts/place'),
    },
    forgotten: {
      'task.toml': SEPARATE,
      'solution/solve.sh': script('touch out'),
      'tests/test.sh': reward('[ -e out ]'),
    },
    unbuilt: { 'task.toml': SEPARATE, 'tests/Dockerfile': `FROM ${image}\nRUN false` },
  });
  const trials = await project.sweep('tasks -a nop', { exitCode: 3 });
  expect(trials).toMatchObject({
    good: { score: 0 },
    'for-pier': { score: 1 },
    'over-its-limit-by-the-image': { score: 1 },
    forgotten: { error: { kind: 'check', message: expect.stringContaining('reference solution fails too') } },
    unbuilt: { error: { kind: 'sandbox', message: expect.stringContaining('could not be prepared') } },
  });
  expect((await project.trial(trials.unbuilt.trial)).acts).toEqual([]);
  await project.output('validate tasks/good');
  await project.output('validate tasks/forgotten', { exitCode: 1 });
});

test("an entry point that fails, a service that ends and CRLF in a verifier's image are not the agent's silent 0", async () => {
  const compose = (services) => ({ 'environment/docker-compose.yaml': JSON.stringify({ services }) });
  const passes = { 'tests/test.sh': reward('true') };
  const project = projectOf({
    entrypoint: { ...passes, dockerfile: 'ENTRYPOINT ["sh", "-c", "echo no config; exit 4"]\n' },
    command: { ...passes, ...compose({ main: { command: ['srever'] } }) },
    usage: { ...passes, ...compose({ db: { image, command: 'echo usage' } }) },
    crlf: {
      'task.toml': `artifacts = ["/app"]\n${SEPARATE}`,
      'tests/Dockerfile': `FROM ${image}\nCOPY test.sh /tests/`,
      'tests/test.sh': reward('true').replaceAll('\n', '\r\n'),
    },
  });
  const failed = (pattern) => ({ error: { kind: 'sandbox', message: expect.stringMatching(pattern) } });
  expect(await project.sweep('tasks -a reference', { exitCode: 3 })).toMatchObject({
    entrypoint: failed(/entry point exited with 4: no config/),
    command: failed(/"main" did not start: it exited with 127: .*srever/),
    usage: { score: 1, notes: [expect.stringMatching(/"db" exited with 0\. Its log ends:\nusage/)] },
    crlf: { score: 1 },
  });
});
