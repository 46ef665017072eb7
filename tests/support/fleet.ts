import { onTestFinished } from 'vitest';
import { Rig } from '../rig/rig.ts';
import { gate, Project } from './project.ts';

/** Spares a test the 30 s in which a silent worker's keys expire. A short lock would expire on a loaded machine too. */
export async function expire(rig, worker, locks) {
  await rig.redisCli('del', `evalfarm:alive:${worker.id}`, ...(locks ?? (await locksIn(rig))));
}

export async function locksIn(rig) {
  return (await rig.redisCli('keys', 'evalfarm:*:lock')).split('\n').filter(Boolean);
}

/** A rig in the project's folder, with a Redis. It is closed when the test ends. */
export async function rigFor(project, redisSettings) {
  const rig = new Rig(project.dir, project.env);
  onTestFinished(() => rig.close());
  await rig.startRedis(redisSettings);
  return rig;
}

/** Each name becomes a test that passes when the model answers. It answers those in `held` only once `rest` is opened. */
export async function answering(names, held = [], config = {}) {
  const rest = gate();
  onTestFinished(rest.open);
  const project = new Project().suite(
    ...names.map((name) => ({ name, prompt: name, checks: { done: ({ answer }) => answer === 'done' } })),
  );
  await project.provider(async ({ prompt }) => {
    if (held.includes(prompt)) await rest.opened;
    return { text: 'done' };
  }, config);
  const callsFor = (name) => project.requests.filter(({ prompt }) => prompt === name).length;
  return { project, rest, callsFor };
}

export function pick(list, ...fields) {
  return list.map((item) => fields.map((field) => item[field]));
}
