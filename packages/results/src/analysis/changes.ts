// What differs between two sides besides the model, so that a change in score is not credited to the model alone.
import { type Definition, type Limits, plural, shortList, withoutVersion } from '@evalfarm/shared';

/** A null is unknown, as in results that were imported, and is never reported as a change. */
export interface TestIdentity {
  definition: Definition | null;
  limits: Limits | null;
  judge?: string;
}

export interface AgentIdentity {
  agent: string;
  agentVersion: string | null;
  agentDefinition: string | null;
  model?: string | null;
  /** What the provider called the model, which shows an alias that has moved. */
  modelId?: string;
}

/** How a test differs between two sides, in words. */
export function describeTestChanges(a: TestIdentity, b: TestIdentity): string[] {
  const changes: string[] = [];
  if (a.definition && b.definition) {
    if (a.definition.task !== b.definition.task) changes.push('its prompt, starting files or environment');
    if (a.judge && b.judge && a.judge !== b.judge) changes.push(`its judge, from ${a.judge} to ${b.judge}`);
    else if (a.definition.checks !== b.definition.checks) changes.push('its checks, or the file that holds them');
  }
  if (!a.limits || !b.limits) return changes;
  for (const name of Object.keys({ ...a.limits, ...b.limits }) as (keyof Limits)[]) {
    const [was, is] = [a.limits[name] ?? 'none', b.limits[name] ?? 'none'];
    if (was !== is) changes.push(`the limit ${name}, from ${was} to ${is}`);
  }
  return changes;
}

/** How an agent differs from the agent of the same name on the other side, in words. */
export function describeAgentChanges(before: AgentIdentity, after: AgentIdentity): string[] {
  const [a, b] = [withKnownVersion(before), withKnownVersion(after)];
  if (withoutVersion(a.agent) !== withoutVersion(b.agent)) return [];
  const differs = (field: keyof AgentIdentity): boolean => Boolean(a[field] && b[field] && a[field] !== b[field]);
  return [
    differs('agentVersion') && `the agent's version, from ${a.agentVersion} to ${b.agentVersion}`,
    differs('agentDefinition') && "the agent's command, settings or files",
    a.model === b.model && differs('modelId') && `the model that answered, from ${a.modelId} to ${b.modelId}`,
  ].filter((change) => change !== false);
}

/** Version 1 of `builtin` was not recorded. */
function withKnownVersion(identity: AgentIdentity): AgentIdentity {
  const { agent, agentVersion, agentDefinition } = identity;
  return agent === 'builtin' && agentDefinition ? { ...identity, agentVersion: agentVersion ?? '1' } : identity;
}

/** The changes to an agent and to its tests as one short list. */
export function summarizeChanges(agentChanges: string[], changedTests: string[]): string[] {
  if (changedTests.length === 0) return agentChanges;
  return [...agentChanges, `${plural(changedTests.length, 'test')} (${shortList(changedTests)})`];
}
