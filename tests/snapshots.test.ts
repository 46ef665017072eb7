import { execFileSync } from 'node:child_process';
import { beforeAll, describe, expect, test } from 'vitest';
import { Store } from '../packages/results/src/store/store.ts';
import { attemptsOf } from '../packages/results/src/store/trials.ts';
import { workspaceDiff } from '../packages/results/src/views/workspace-diff.ts';
import { workspaceBlobs } from '../packages/shared/src/snapshot.ts';
import { defaultImage } from './services/engine.ts';
import { Project } from './support/project.ts';

/** Prints every path with its type, mode and link target, and each file's checksum and date. */
const LIST = `{ find . -mindepth 1 ! -name listing -printf '%p %y %m %l\\n'; find . -type f ! -name listing -printf '%p %Ts\\n' -exec cksum {} +; } | sort`;
const EDIT = [
  'sed -i s/old/new/ src/main.txt; rm -r docs; mkdir -p empty/folder; chmod 750 run.sh',
  'ln -s src/main.txt link; ln src/main.txt second-name; rm gone; mkdir gone',
  `${LIST} > listing`,
].join('\n');
const MAKE = 'mkdir src docs && echo old > src/main.txt && echo doc > docs/a.txt && touch -d 2001-02-03 run.sh gone';
/** 6 MB that do not compress, and are the same each time. */
const BULK = `python3 -c 'import random; random.seed(1); open("bulk", "wb").write(random.randbytes(6_000_000))'`;
const FILES = { 'src/main.txt': 'old\n', 'docs/a.txt': 'doc\n', 'run.sh': '', gone: '' };

const dockerfile = (script) => `ARG EVALFARM_SANDBOX\nFROM $EVALFARM_SANDBOX\nWORKDIR /workspace\nRUN ${script}\n`;
const exact = (name, fields) => ({
  name,
  prompt: 'Edit.',
  checks: { same: { succeeds: `${LIST} | diff - listing` } },
  solutions: { reference: EDIT },
  ...fields,
});
const STARTS = ['files', 'setup', 'small-image', 'large-image', 'all-three', 'in-place'];

describe('a snapshot', () => {
  const large = { dockerfile: 'large/Dockerfile' };
  const tests = [
    exact('files', { files: FILES }),
    exact('setup', { setup: `${MAKE}; ${BULK}` }),
    exact('small-image', { image: { dockerfile: 'small/Dockerfile' } }),
    // With the image's files this would pass the disk limit, which is measured after a failed command.
    exact('large-image', {
      image: large,
      limits: { disk: '6m' },
      solutions: { reference: `${EDIT}\nhead -c 1M bulk > /tmp/more; exit 1` },
    }),
    exact('all-three', { image: large, files: { given: 'x' }, setup: 'rm bulk; date +%N > random' }),
    exact('in-place', { image: large, grading: 'in-place' }),
  ];
  const project = new Project({
    's.eval.json': JSON.stringify({ tests }),
    'small/Dockerfile': dockerfile(MAKE),
    'large/Dockerfile': dockerfile(`${MAKE} && ${BULK}`),
  });
  let trials = [];
  const trialsOf = (name) => trials.filter((trial) => trial.test === name);
  const inStore = async (read) => {
    using store = Store.open(`${project.dir}/.evalfarm/store`);
    return await read(store);
  };
  const storedBytes = (name) =>
    inStore((store) => {
      const hashes = trialsOf(name).flatMap(({ trial }) => workspaceBlobs(attemptsOf(store, trial)[0].result));
      return [...new Set(hashes)].reduce((sum, hash) => sum + store.blob(hash).length, 0);
    });

  beforeAll(async () => {
    await project.output('run s -a reference -n 2');
    trials = await project.trials();
  });

  test.each(STARTS)('gives the checks the very workspace that the agent left, from %s', (name) => {
    const notes = name === 'large-image' ? ['the agent exited with 1'] : [];
    expect(trialsOf(name)).toMatchObject(Array(2).fill({ score: 1, notes, snapshotTooLarge: false }));
  });

  test("stores none of a large image's files, and what a setup makes only once", async () => {
    expect(await storedBytes('large-image')).toBeLessThan(5000);
    expect((await storedBytes('setup')) / 6e6).toBeCloseTo(1, 1);
  });

  test.each(STARTS)("is shown as a diff of the agent's work alone, from %s", async (name) => {
    const diff = await inStore((store) => workspaceDiff(store, trialsOf(name)[0].trial, { page: 1 }));
    expect(diff.hadSetup).toBe(false);
    expect(diff.files.items.map(({ path, kind }) => `${kind} ${path}`)).toEqual([
      'removed docs/a.txt',
      'removed gone',
      'added link',
      'added listing',
      'changed run.sh',
      'added second-name',
      'changed src/main.txt',
    ]);
    expect(diff.files.items.at(-1).lines).toEqual(['@@ -1,1 +1,1 @@', '-old', '+new']);
  });

  test.each([
    ['setup', 'without Docker', true],
    ['small-image', 'without Docker', true],
    ['large-image', 'without Docker', false],
    ['large-image', 'with its image', true],
  ])('from %s is saved by show --workspace %s, which says if that is not all', async (name, where, isWhole) => {
    const env = where === 'without Docker' ? { DOCKER_HOST: `unix://${project.dir}/no-engine` } : {};
    const { stderr } = await project.output(`show ${trialsOf(name)[0].trial} --workspace w.tgz`, { env });
    expect(stderr.includes('lacks starting files')).toBe(!isWhole);
    const script = 'rm -rf w; mkdir w; cd w; tar xzf ../w.tgz; cat link second-name; ls';
    const words = execFileSync('sh', ['-ec', script], { cwd: project.dir, encoding: 'utf8' }).trim().split('\n');
    const bulk = isWhole && name !== 'small-image' ? 'bulk ' : '';
    expect(words.join(' ')).toBe(`new new ${bulk}empty gone link listing run.sh second-name src`);
  });

  test('is regraded after gc, with the files that the setup made that time', async () => {
    await project.output('gc');
    await project.output('regrade');
    const regraded = await project.trials();
    const once = STARTS.slice(0, -1).map((name) => `${name} 1`);
    expect(regraded.map(({ test, score }) => `${test} ${score}`).sort()).toEqual([...once, ...once].sort());
  });
});

test("a regrade in a rebuilt image keeps the agent's edit newer than the image, and refuses many other files", async () => {
  const scripts = { small: MAKE, large: `${MAKE} && ${BULK}`, changed: `${MAKE} && ${BULK}` };
  const tag = (name) => `evalfarm-test-moved-${name}:${process.pid}`;
  const build = (name, script) => {
    const flags = [
      '-q',
      '--no-cache',
      '--network',
      'none',
      '--build-arg',
      `EVALFARM_SANDBOX=${defaultImage()}`,
      '-t',
      tag(name),
    ];
    execFileSync('docker', ['build', ...flags, '-'], { input: dockerfile(script), stdio: 'pipe' });
  };
  const tests = Object.keys(scripts).map((name) => ({
    name,
    prompt: 'Edit.',
    image: tag(name),
    checks: { newer: { succeeds: 'test src/main.txt -nt docs/a.txt -a ! -e later' } },
    solutions: { reference: 'echo new > src/main.txt' },
  }));
  const project = new Project({ 's.eval.json': JSON.stringify({ tests }) });
  try {
    for (const [name, script] of Object.entries(scripts)) build(name, script);
    await project.output('run s -a reference');
    for (const [name, script] of Object.entries(scripts))
      build(name, name === 'large' ? script : `${script} && touch later`);
    await project.cli('regrade');
    expect(await project.trials()).toMatchObject([
      { test: 'small', score: 1 },
      { test: 'large', score: 1 },
      { test: 'changed', error: { message: expect.stringContaining('the image has other files in /workspace') } },
    ]);
  } finally {
    execFileSync('docker', ['rmi', ...Object.keys(scripts).map(tag)], { stdio: 'pipe' });
  }
});

test('200 MB of new files reach the checks, and only forbid a regrade', async () => {
  const write = 'mkdir deps; for i in 1 2 3 4; do head -c 50M /dev/urandom > deps/$i; done; cksum deps/* > sums';
  const checks = { whole: { succeeds: 'cksum deps/* | diff - sums' } };
  const solutions = { reference: write };
  const tests = ['fresh', 'in-place'].map((grading) => ({
    name: grading,
    grading,
    prompt: 'Install.',
    checks,
    solutions,
  }));
  const project = new Project({ 's.eval.json': JSON.stringify({ tests }) });
  const graded = { score: 1, snapshotTooLarge: true, notes: [expect.stringContaining('cannot be regraded')] };
  expect(await project.sweep('s -a reference')).toMatchObject({ fresh: graded, 'in-place': graded });
  expect((await project.output('show 1 --workspace w.tgz', { exitCode: 2 })).stderr).toContain('too large to store');
  await project.cli('regrade');
  expect(await project.trials()).toMatchObject([{ error: { message: expect.stringContaining('too large to store') } }]);
});
