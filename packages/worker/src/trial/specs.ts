import { AGENT_PACKAGE_MOUNT } from '../guest/layout.ts';
import type { Image, SandboxSpec } from '../sandbox/container.ts';
import type { Attempt } from './attempt.ts';

/** The agent's container. It names no trial, so that one started ahead fits the next trial too. */
export async function agentSpec(attempt: Attempt): Promise<SandboxSpec> {
  const { job, blobs, images, evidence } = attempt;
  let image = await testImage(attempt);
  evidence.image = image.id;
  if (job.agent.kind === 'command' && job.agent.install) {
    const { install: script, files } = job.agent;
    image = await images.installed(image, { script, agentFiles: files ? await blobs.bytes(files) : undefined }, files);
  }
  const { package: name, version = '' } = job.agent.kind === 'command' ? job.agent : {};
  const volumes = name ? [{ name: await images.packageVolume(name, version), path: AGENT_PACKAGE_MOUNT }] : [];
  return { ...(await specOf(attempt, image, { 'evalfarm.role': 'agent' })), volumes };
}

export async function gradingSpec(attempt: Attempt): Promise<SandboxSpec> {
  return specOf(attempt, await testImage(attempt), { 'evalfarm.role': 'grading', 'evalfarm.trial': attempt.job.trial });
}

async function testImage({ test, images, blobs }: Attempt): Promise<Image> {
  const { image, install } = test;
  let base: Image;
  if (image === undefined) base = await images.default();
  else if (typeof image === 'string') base = await images.named(image);
  else base = await images.built(image.context, () => blobs.bytes(image.context));
  return install ? images.installed(base, { script: install }) : base;
}

async function specOf(
  { images, test, limits, job }: Attempt,
  image: Image,
  labels: Record<string, string>,
): Promise<SandboxSpec> {
  return {
    image,
    limits,
    runtimeVolume: await images.runtimeVolume(),
    user: test.user ?? image.user,
    gradingUser: test.gradingUser === null ? image.user : test.gradingUser,
    workdir: test.workdir ?? image.workdir,
    labels: { 'evalfarm.run': job.run, ...labels },
  };
}
