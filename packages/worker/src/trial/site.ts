import { messageOf, type StepSpec, shellQuote } from '@evalfarm/shared';
import { unlessAborted } from '../async.ts';
import { Fault } from '../fault.ts';
import { AGENT_PACKAGE_MOUNT } from '../guest/layout.ts';
import { offerNetwork } from '../network/offer.ts';
import type { NetworkProxy } from '../network/proxy.ts';
import type { Image, SandboxSpec } from '../sandbox/container.ts';
import { Sandbox } from '../sandbox/sandbox.ts';
import { perform } from './actions.ts';
import type { Attempt } from './attempt.ts';

/** A container with its way out, if the test allows one. */
export interface Site extends Disposable {
  sandbox: Sandbox;
  proxy: NetworkProxy | undefined;
}

async function testImage({ test, images, blobs }: Attempt): Promise<Image> {
  const { image, install } = test;
  let base: Image;
  if (image === undefined) base = await images.default();
  else if (typeof image === 'string') base = await images.named(image);
  else base = await images.built(image.context, () => blobs.bytes(image.context));
  return install ? images.installed(base, { script: install }) : base;
}

async function start(
  attempt: Attempt,
  image: Image,
  role: string,
  hosts: string[],
  volumes?: SandboxSpec['volumes'],
): Promise<Site> {
  const { engine, images, test, limits, job, evidence, signal } = attempt;
  const spec = {
    image,
    limits,
    volumes,
    runtimeVolume: await images.runtimeVolume(),
    user: test.user ?? image.user,
    gradingUser: test.gradingUser === null ? image.user : test.gradingUser,
    workdir: test.workdir ?? image.workdir,
    labels: { 'evalfarm.run': job.run, 'evalfarm.trial': job.trial, 'evalfarm.role': role },
    onNote: (note: string) => void evidence.notes.add(role === 'agent' ? note : `while grading, ${note}`),
  };
  const sandbox = await Sandbox.start(engine, spec, signal).catch((error) => {
    if (!signal.aborted) images.forget();
    throw error;
  });
  Object.assign(sandbox.env, test.env);
  const proxy = await offerNetwork(sandbox, hosts).catch((error) => {
    sandbox.close();
    throw setUpFault(error);
  });
  return { sandbox, proxy, [Symbol.dispose]: sandbox.close };
}

export async function startAgentSite(attempt: Attempt): Promise<Site> {
  const { test, signal } = attempt;
  // A build or an install goes on for other trials, and for next time, but does not hold a stopped one.
  const { image, volumes } = await unlessAborted(agentImage(attempt), signal);
  const hosts = [...test.network.agent, ...(test.grading === 'in-place' ? test.network.grading : [])];
  return start(attempt, image, 'agent', hosts, volumes);
}

async function agentImage(attempt: Attempt): Promise<Pick<SandboxSpec, 'image' | 'volumes'>> {
  const { job, blobs, images, evidence } = attempt;
  let image = await testImage(attempt);
  evidence.image = image.id;
  if (job.agent.kind === 'command' && job.agent.install) {
    const { install: script, files } = job.agent;
    image = await images.installed(image, { script, agentFiles: files ? await blobs.bytes(files) : undefined }, files);
  }
  const { package: name, version = '' } = job.agent.kind === 'command' ? job.agent : {};
  const volumes = name ? [{ name: await images.packageVolume(name, version), path: AGENT_PACKAGE_MOUNT }] : [];
  return { image, volumes };
}

export async function startGradingSite(attempt: Attempt): Promise<Site> {
  return start(attempt, await testImage(attempt), 'grading', attempt.test.network.grading);
}

/** Does what a step needs before its prompt. False if that failed where the agent's earlier work may be the cause. */
export async function prepareStep(
  { test, blobs, evidence }: Attempt,
  { sandbox, proxy }: Site,
  step: StepSpec,
): Promise<boolean> {
  const isFirst = step === test.steps[0];
  const { entrypoint } = sandbox.spec.image;
  // An entry point ends by running its arguments, and must not hold up the trial.
  const startsService = isFirst && test.runsEntrypoint && entrypoint.length > 0;
  const service = startsService ? [{ run: `${entrypoint.map(shellQuote).join(' ')} sh -c 'sleep infinity' &` }] : [];
  const actions = [...service, ...step.prepare];
  proxy?.allow(test.network.agent);
  try {
    await perform(actions, sandbox, blobs);
    if (actions.some(({ run }) => run)) await sandbox.spareProcesses();
    return true;
  } catch (error) {
    if (isFirst || error instanceof Fault) throw setUpFault(error);
    evidence.notes.add(`a later step could not be set up: ${messageOf(error)}`);
    return false;
  }
}

function setUpFault(error: unknown): Fault {
  return error instanceof Fault
    ? error
    : new Fault('sandbox', `the test could not be set up: ${messageOf(error)}`, true);
}
