import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { gunzipSync } from 'node:zlib';
import { hashOf, packFiles } from '@evalfarm/shared';
import { expect, onTestFinished, test } from 'vitest';
import { defaultImage } from './services/engine.ts';
import { docker } from './support/docker.ts';
import { BUILD_TASKS } from './support/engine-tasks.ts';
import { harborFiles } from './support/harbor-tasks.ts';
import { Project } from './support/project.ts';

const server = JSON.parse(docker('version', '--format', '{{json .Server}}'));
const isPodman = server.Components.some(({ Name }) => Name.startsWith('Podman'));
const hasHeredocs = isPodman || Number.parseInt(server.Version, 10) >= 23;

/** The comment keeps an earlier run's images from serving this one. */
const buildTasks = () => new Project(harborFiles(BUILD_TASKS, `${defaultImage()}\n# ${randomUUID()}`));

test("BuildKit's syntax works, and a heredoc is refused where the engine is too old for it", async () => {
  const project = buildTasks();
  // With a setting to pass on, each RUN is rewritten.
  const env = { PIP_INDEX_URL: 'http://index.invalid' };
  await project.output('run tasks -a reference -a nop', { env, exitCode: hasHeredocs ? 0 : 3 });
  const results = (await project.trials()).map(({ test, agent, score, error }) => [
    `${test} ${agent}`,
    error?.message ?? score,
  ]);
  const refusal = expect.stringMatching(/line \d of its Dockerfile has a heredoc, which needs Docker 23 or later/);
  expect(Object.fromEntries(results)).toEqual({
    'flags reference': 1,
    'flags nop': 0,
    'heredocs reference': hasHeredocs ? 1 : refusal,
    'heredocs nop': hasHeredocs ? 0 : refusal,
  });
  const { checks } = await project.json('doctor');
  expect(checks.at(-1).warnings.join().includes('a heredoc needs Docker 23')).toBe(!hasHeredocs);
});

test.skipIf(isPodman)('the classic builder refuses what it would get wrong', async () => {
  const trials = await buildTasks().sweep('tasks -a reference', { env: { DOCKER_BUILDKIT: '0' }, exitCode: 3 });
  expect(trials.flags.error.message).toContain('has COPY --chmod, which needs BuildKit');
  expect(trials.heredocs.error.message).toContain(
    'has a heredoc, which needs BuildKit, which DOCKER_BUILDKIT=0 turns off',
  );
});

/** An image for another CPU, with no program that would run. */
async function loadForeignImage(tag) {
  const tarOf = async (files) =>
    gunzipSync(
      await packFiles(new Map(Object.entries(files).map(([path, text]) => [path, { bytes: Buffer.from(text) }]))),
    );
  const layer = await tarOf({ 'etc/passwd': '', 'etc/hosts': '' });
  const rootfs = { type: 'layers', diff_ids: [`sha256:${hashOf(layer)}`] };
  const input = await tarOf({
    'layer.tar': layer,
    'config.json': JSON.stringify({ os: 'linux', architecture: 'mips64le', config: {}, rootfs, history: [{}] }),
    'manifest.json': JSON.stringify([{ Config: 'config.json', RepoTags: [tag], Layers: ['layer.tar'] }]),
  });
  execFileSync('docker', ['load'], { input });
}

test('offline, a build asks no registry, and an image that the engine cannot emulate is an error', async () => {
  const foreign = `evalfarm-test-foreign:${randomUUID()}`;
  const project = new Project({
    'unused/Dockerfile': `# syntax=docker/dockerfile:1\nFROM 127.0.0.1:1/unused\nFROM ${defaultImage()}\nCOPY . /context`,
    'variable/Dockerfile': 'ARG TAG=1\nFROM 127.0.0.1:1/absent:$TAG',
    'platform/Dockerfile': `FROM --platform=linux/mips64le ${defaultImage()}`,
    'foreign/Dockerfile': `FROM ${foreign}\nCOPY . /context`,
  });
  await loadForeignImage(foreign);
  onTestFinished(() => void docker('rmi', foreign));
  const checks = { built: async ({ exec }) => (await exec('head -1 /context/Dockerfile')).stdout.includes('syntax') };
  const names = ['unused', 'variable', 'platform', 'foreign'];
  project.suite(...names.map((name) => ({ name, prompt: 'p', checks, image: { dockerfile: `${name}/Dockerfile` } })));
  const trials = await project.sweep('s -a nop', { exitCode: 3 });
  expect(trials.unused.score).toBe(1);
  expect(trials.variable.error.message).toContain('no image "127.0.0.1:1/absent:1", and EVALFARM_OFFLINE=1');
  expect(trials.platform.error.message).toContain('for linux/mips64le, and EVALFARM_OFFLINE=1');
  expect(trials.foreign.error.message).toMatch(/is for linux\/mips64le, which this \S+ engine does not emulate/);
});
