// Starts a trial's containers in the order of their dependencies. The worker runs the health checks itself, since
// Podman runs them only where there is systemd.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Condition, clip, formatDuration, type HealthcheckSpec, MAIN, messageOf, plural } from '@evalfarm/shared';
import type { ExecResult } from '@evalfarm/suites/authoring';

/** BusyBox's wget, which most health checks on Alpine use, ignores no_proxy and would ask the proxy for localhost. */
export const PROBE_ENV = { http_proxy: '', HTTP_PROXY: '' };

const DOCKER_DEFAULTS = { intervalMs: 30_000, timeoutMs: 30_000, startPeriodMs: 0, startIntervalMs: 5000, retries: 3 };
/** A service with no health check is ready once it has run for this long, which shows most failures to start. */
const SETTLE_MS = 1000;

/** A service, or the agent's container. */
export interface Member {
  name: string;
  dependsOn: Record<string, Condition>;
  /** The test's settings, and then the image's. */
  healthchecks: (HealthcheckSpec | undefined)[];
  start(): Promise<void>;
  probe(command: string[], timeoutMs: number): Promise<ExecResult>;
  /** Gives its exit code, once it has stopped for good. */
  waitForExit(signal: AbortSignal): Promise<number>;
}

export class NotStarted extends Error {
  constructor(
    readonly member: string,
    reason: string,
  ) {
    super(reason);
  }
}

/** Returns once every member is ready, and throws NotStarted as soon as one cannot be. */
export async function startMembers(members: Member[], timeoutMs: number, signal: AbortSignal): Promise<void> {
  const over = new AbortController();
  const waiting = AbortSignal.any([signal, over.signal]);
  const progress = new Map<string, Promise<Progress>>();
  const unready = new Set<string>();
  const awaited = members.flatMap(({ dependsOn }) => Object.entries(dependsOn));

  const begin = async (member: Member): Promise<Progress> => {
    const { name, dependsOn } = member;
    await Promise.all(Object.entries(dependsOn).map(([other, condition]) => reach(other, condition)));
    waiting.throwIfAborted();
    unready.add(name);
    await blamingOn(name, member.start());
    const mustComplete = awaited.some(([other, condition]) => other === name && condition === 'completed');
    return watch(member, mustComplete, waiting);
  };
  const progressOf = (name: string): Promise<Progress> => {
    const known = progress.get(name) ?? begin(members.find((member) => member.name === name) as Member);
    progress.set(name, known);
    return known;
  };
  const reach = async (name: string, condition: Condition): Promise<void> => {
    const { ready, hasHealthcheck } = await progressOf(name);
    if (condition === 'healthy' && !hasHealthcheck)
      throw new NotStarted(name, 'another waits for it to be healthy, and it has no health check');
    if (condition !== 'started') await ready;
  };

  const allReady = Promise.all(members.map(({ name }) => reach(name, 'ready').then(() => unready.delete(name))));
  const anyCrash = Promise.all(members.map(async ({ name }) => (await progressOf(name)).completed)).then(
    () => allReady,
  );
  const late = sleep(timeoutMs, null, { signal: waiting }).then(() => {
    throw new NotStarted([...unready][0] as string, `it was not ready after ${formatDuration(timeoutMs)}`);
  });
  await Promise.race([allReady, anyCrash, late]).finally(() => over.abort());
}

interface Progress {
  hasHealthcheck: boolean;
  ready: Promise<void>;
  /** Throws if it exits with another code than 0. */
  completed: Promise<void>;
}

function watch(member: Member, mustComplete: boolean, signal: AbortSignal): Progress {
  const { name } = member;
  const completed = blamingOn(name, member.waitForExit(signal)).then((exitCode) => {
    if (exitCode !== 0) throw new NotStarted(name, `it exited with ${exitCode}`);
  });
  const check = healthcheckOf(member);
  const exitedEarly = async (): Promise<never> => {
    await completed;
    throw new NotStarted(name, 'it exited before it was healthy');
  };
  const healthy = async (): Promise<void> => {
    if (check) await Promise.race([blamingOn(name, waitUntilHealthy(member, check, signal)), exitedEarly()]);
    else if (name !== MAIN) await Promise.race([sleep(SETTLE_MS, null, { signal }), completed]);
  };
  return { hasHealthcheck: check !== undefined, completed, ready: mustComplete ? completed : healthy() };
}

type Healthcheck = Required<HealthcheckSpec>;

function healthcheckOf({ healthchecks }: Member): Healthcheck | undefined {
  const given = healthchecks.toReversed().flatMap((one) => Object.entries(one ?? {}));
  const set = Object.fromEntries(given.filter(([, value]) => value !== undefined));
  const check: Healthcheck = { command: [], ...DOCKER_DEFAULTS, ...set };
  return check.command.length > 0 ? check : undefined;
}

/** Keeps to Docker's pace. A sooner check could pass on a server that a database's first start runs for a moment. */
async function waitUntilHealthy(member: Member, check: Healthcheck, signal: AbortSignal): Promise<void> {
  const graceEndsAt = performance.now() + check.startPeriodMs;
  const isInGrace = (): boolean => performance.now() < graceEndsAt;
  for (let failures = 0; ; ) {
    await sleep(isInGrace() ? Math.min(check.startIntervalMs, check.intervalMs) : check.intervalMs, null, { signal });
    const counts = !isInGrace();
    const { exitCode, stdout, stderr, timedOut } = await member.probe(check.command, check.timeoutMs);
    if (exitCode === 0) return;
    if (!counts || ++failures < check.retries) continue;
    const last = timedOut ? 'it timed out' : clip((stdout + stderr).trim(), 500) || `it exited with ${exitCode}`;
    throw new Error(`its health check failed ${plural(failures, 'time')}: ${last}`);
  }
}

function blamingOn<T>(name: string, work: Promise<T>): Promise<T> {
  return work.catch((error) => {
    throw new NotStarted(name, messageOf(error));
  });
}
