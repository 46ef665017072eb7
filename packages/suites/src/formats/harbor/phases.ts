// Who runs, and with which network, in each phase of each step.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { PUBLIC_HOSTS, type StepSpec, type TestSpec } from '@evalfarm/shared';
import { COMPOSE_FILE } from './compose/load.ts';
import { type HarborConfig, type HarborStep, hostsOf } from './config.ts';
import { stepFolder, type Task, verifierEnvironmentOf } from './task.ts';

type Phases = Required<Pick<StepSpec, 'user' | 'gradingUser' | 'agentHosts' | 'gradingHosts'>>;

/** A step gets a field of its own only where the steps differ. The test's `network` then has the hosts of all. */
export function withPhases(
  task: Task,
  steps: StepSpec[],
): Pick<TestSpec, 'steps' | 'user' | 'gradingUser' | 'network'> {
  const { config } = task;
  const phases = steps.map((_, index) => phasesOf(config, config.steps[index]));
  const first = phases[0] as Phases;
  const differing = (Object.keys(first) as (keyof Phases)[]).filter((field) =>
    phases.some((one) => JSON.stringify(one[field]) !== JSON.stringify(first[field])),
  );
  const defaultHosts = environmentHosts(config.environment);
  const hasComposeFile = existsSync(join(task.folder, 'environment', COMPOSE_FILE));
  const own = steps.map((step, index): StepSpec => {
    // The task's own scripts, and its services while they start, have the environment's network, and not the agent's.
    const hasSetUp = differing.includes('agentHosts') && hasSetUpScript(task, config.steps[index]);
    const startsServices = index === 0 && hasComposeFile && String(first.agentHosts) !== String(defaultHosts);
    const setUpHosts = hasSetUp || startsServices || step.collect?.length ? defaultHosts : undefined;
    return { ...step, ...Object.fromEntries(differing.map((field) => [field, phases[index]?.[field]])), setUpHosts };
  });
  const all = (field: 'agentHosts' | 'gradingHosts'): string[] =>
    differing.includes(field) ? [...new Set(phases.flatMap((one) => one[field]))] : first[field];
  return {
    steps: own,
    user: first.user,
    gradingUser: first.gradingUser,
    network: { agent: all('agentHosts'), grading: all('gradingHosts') },
  };
}

function phasesOf(config: HarborConfig, step: HarborStep | undefined): Phases {
  const { agent, verifier } = step ?? config;
  const verifierEnvironment = verifierEnvironmentOf(config, step) ?? config.environment;
  return {
    user: agent.user ?? config.agent.user ?? null,
    gradingUser: verifier.user ?? config.verifier.user ?? null,
    agentHosts: hostsOf(agent) ?? hostsOf(config.agent) ?? environmentHosts(config.environment),
    gradingHosts: hostsOf(verifier) ?? hostsOf(config.verifier) ?? environmentHosts(verifierEnvironment),
  };
}

function environmentHosts(environment: HarborConfig['environment']): string[] {
  return hostsOf(environment) ?? (environment.allow_internet === false ? [] : [PUBLIC_HOSTS]);
}

function hasSetUpScript(task: Task, step: HarborStep | undefined): boolean {
  return step !== undefined && existsSync(join(stepFolder(task, step), 'workdir', 'setup.sh'));
}
