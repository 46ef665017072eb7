// Why a stored trial is not the planned one, in words. Whether it is, only `identityOf` decides.
import {
  agentVersionOf,
  digestOf,
  LIMIT_FIELDS,
  type Limits,
  type PlannedTest,
  type Target,
  withoutVersion,
} from '@evalfarm/shared';

export const NOT_RECORDED = 'an older release stored it, without all of its inputs';

/** The same for targets that a user would take for one, whatever the agent's version and the model's settings. */
export function likenessOf({ agent, model }: Pick<Target, 'agent' | 'model'>): string {
  return JSON.stringify([withoutVersion(agent), model?.split('?')[0]]);
}

export function differenceOfTests(then: PlannedTest, now: PlannedTest): string | undefined {
  if (!then.definition?.settings) return NOT_RECORDED;
  if (then.definition.task !== now.definition?.task) return "the test's prompt, starting files or environment changed";
  if (then.definition.settings !== now.definition.settings)
    return "the test's settings changed, such as keepProcesses or a step's timeout";
  const limit = (Object.keys(LIMIT_FIELDS) as (keyof Limits)[]).find(
    (name) => LIMIT_FIELDS[name].includes('settings') && then.limits[name] !== now.limits[name],
  );
  return limit && `the limit ${limit} changed`;
}

/** For targets whose trials of an unchanged test have different identities. */
export function differenceOfTargets(then: Target, now: Target): string {
  const differs = (read: (target: Target) => unknown): boolean => digestOf([read(then)]) !== digestOf([read(now)]);
  if (differs(({ spec }) => agentVersionOf(spec))) return "the agent's version changed";
  if (differs(({ agent, spec }) => [agent, spec])) return "the agent's definition changed";
  if (differs(({ modelSpec }) => [modelSpec?.settings, modelSpec?.sideModels])) return "the model's settings changed";
  if (now.spec.kind === 'solution') return 'the test changed, and its solution is a part of it';
  return "the model's prices changed, and the test has a cost limit";
}
