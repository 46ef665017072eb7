import { asFault, hostsOfAgentContainer, MAIN, type TestSpec, timerMs, unlessAborted } from '@evalfarm/shared';
import { AGENT_PACKAGE_MOUNT } from '../guest/layout.ts';
import type { NetworkProxy } from '../network/proxy.ts';
import { startProxy } from '../network/start-proxy.ts';
import { type Image, type SandboxSpec, unprivilegedUsersOf } from '../sandbox/container.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { ServiceGroup } from '../services/service-group.ts';
import { Services } from '../services/services.ts';
import { type Attempt, checksOnlyAnswers } from './attempt.ts';
import { bytesIfAny } from './blobs.ts';
import { testImage } from './test-images.ts';

/**
 * A warm container for the next trial is started only after this long. With shorter trials it saves little, and is more
 * likely to go unused.
 */
const LONG_TRIAL_MS = timerMs('warmContainer', 15_000);
const GRADING_NOTE = 'while grading, ';

/** A container, and its network proxy if the test allows any host. */
export interface Environment extends Disposable {
  sandbox: Sandbox;
  /** Decides for the services too. */
  proxy: Pick<NetworkProxy, 'allow'> | undefined;
  /** They outlive `sandbox.close`, so that checks can reach them. */
  services?: Services;
}

export async function startAgentEnvironment(attempt: Attempt): Promise<Environment> {
  const { test, signal } = attempt;
  // A stopped trial stops waiting for its image. The pull, build or install goes on only if others wait for it.
  const spec = await attempt.evidence.phases.waitForImages(unlessAborted(agentSpec(attempt), signal));
  attempt.evidence.workdir = spec.workdir;
  return startWithServices(attempt, spec, hostsOfAgentContainer(test), '');
}

/** With the agent's `services`, the container can reach those, and has the volumes that the agent's has. */
export async function startGradingEnvironment(attempt: Attempt, services?: Services): Promise<Environment> {
  const spec = { ...(await gradingSpec(attempt)), placement: services?.group.layout.gradingPlacement() };
  attempt.evidence.workdir = spec.workdir;
  const environment = await start(attempt, spec, attempt.test.network.grading, GRADING_NOTE);
  return services ? withServices(environment, services) : environment;
}

/** A grading container with services of its own. */
export async function startVerifierEnvironment(attempt: Attempt): Promise<Environment> {
  return startWithServices(attempt, await gradingSpec(attempt), attempt.test.network.grading, GRADING_NOTE);
}

/**
 * Starts a warm container while the agent works: the grading container if one is needed, or else one for the next
 * trial. A test with services gets neither, since its containers are made for one trial's network and volumes.
 */
export function prewarmNextContainer(attempt: Attempt): Disposable | undefined {
  const { test, warmContainers, signal } = attempt;
  if (test.services) return undefined;
  return test.grading === 'fresh' && !checksOnlyAnswers(test)
    ? warmContainers.prewarm(() => gradingSpec(attempt), 0, signal)
    : warmContainers.prewarm(() => agentSpec(attempt), LONG_TRIAL_MS, signal);
}

/** The services are made, and run only after `Services.start`. */
async function startWithServices(
  attempt: Attempt,
  spec: SandboxSpec,
  hosts: string[],
  notePrefix: string,
): Promise<Environment> {
  const { test } = attempt;
  if (!test.services) return start(attempt, spec, hosts, notePrefix);
  const group = await ServiceGroup.create(attempt, test.services, [...hosts, ...test.network.grading]);
  const { layout } = group;
  const placed = { ...spec, placement: layout.placementOf(MAIN) };
  const environment = await start(attempt, placed, layout.isMainOffline ? [] : hosts, notePrefix).catch((error) => {
    group.close();
    throw error;
  });
  const close = (): void => {
    environment.sandbox.close();
    group.close();
  };
  return { ...withServices(environment, new Services(attempt, group)), [Symbol.dispose]: close };
}

function withServices(environment: Environment, services: Services): Environment {
  const allow = (hosts: string[]): void => {
    environment.proxy?.allow(hosts);
    services.allow(hosts);
  };
  return { ...environment, services, proxy: { allow } };
}

async function start(
  attempt: Attempt,
  baseSpec: SandboxSpec,
  hosts: string[],
  notePrefix: string,
): Promise<Environment> {
  const { images, warmContainers, test, job, evidence, signal } = attempt;
  const onNote = (note: string): void => void evidence.notes.add(notePrefix + note);
  const spec = { ...baseSpec, labels: { ...baseSpec.labels, 'evalfarm.trial': job.trial }, onNote };
  const sandbox =
    (await warmContainers.take({ ...baseSpec, onNote }, signal)) ??
    (await warmContainers.start(spec, signal).catch((error) => {
      if (!signal.aborted) images.clearCache();
      throw error;
    }));
  Object.assign(sandbox.env, test.env);
  const proxy = await startProxy(sandbox, hosts).catch((error) => {
    sandbox.close();
    throw asFault(error, 'sandbox', 'the test could not be set up');
  });
  return { sandbox, proxy, [Symbol.dispose]: sandbox.close };
}

/** The agent's container. The spec does not name the trial, so that a warm container can serve the next one. */
async function agentSpec(attempt: Attempt): Promise<SandboxSpec> {
  const { job, blobs, images, evidence } = attempt;
  let image = await testImage(attempt);
  evidence.image = image.id;
  if (job.agent.kind === 'command' && job.agent.install) {
    const { install: script, files } = job.agent;
    image = await images.installed(image, { script, agentFiles: await bytesIfAny(blobs, files) }, files);
  }
  const { package: name, version = '' } = job.agent.kind === 'command' ? job.agent : {};
  const volumes = name ? [{ name: await images.packageVolume(name, version), path: AGENT_PACKAGE_MOUNT }] : [];
  return { ...(await specOf(attempt, image, { 'evalfarm.role': 'agent' })), volumes };
}

async function gradingSpec(attempt: Attempt): Promise<SandboxSpec> {
  return specOf(attempt, await testImage(attempt), { 'evalfarm.role': 'grading', 'evalfarm.trial': attempt.job.trial });
}

function otherUsersOf({ steps }: TestSpec, image: Image): string[] {
  return steps.flatMap(({ user, gradingUser, verifier, collect = [] }) => {
    const collectors = collect.flatMap((one) => (one.service ? [] : [one.user ?? null]));
    return [user, verifier ? undefined : gradingUser, ...collectors].flatMap((one) =>
      one === null ? image.user : (one ?? []),
    );
  });
}

async function specOf(attempt: Attempt, image: Image, labels: Record<string, string>): Promise<SandboxSpec> {
  const { images, test, limits, job } = attempt;
  const spec = {
    image,
    limits,
    runtimeVolume: await images.runtimeVolume(),
    user: test.user ?? image.user,
    gradingUser: test.gradingUser === null ? image.user : test.gradingUser,
    otherUsers: otherUsersOf(test, image),
    workdir: test.workdir ?? image.workdir,
    // A test that runs the image's entry point takes the image as it is.
    keepsOwners: test.runsEntrypoint,
    labels: { 'evalfarm.run': job.run, ...labels },
  };
  // The test's own image decides, so that an agent's install script cannot give it sudo.
  return { ...spec, offersSudo: await images.probe(await testImage(attempt), unprivilegedUsersOf(spec)) };
}
