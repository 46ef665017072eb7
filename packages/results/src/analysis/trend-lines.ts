import { groupBy, withoutVersion } from '@evalfarm/shared';
import type { TargetRun } from '../store/target-history.ts';
import type { TargetName } from './target-scores.ts';

/** The same for every version of an agent with one model. */
export function familyOf({ agent, model }: TargetName): string {
  return JSON.stringify([withoutVersion(agent), model]);
}

/**
 * Puts each sweep's targets on the lines of a trend. An agent keeps its line from version to version. Where a sweep has
 * several of its versions, the line goes on with the one that is not pinned, or else the one that it had, and the others get
 * lines of their own.
 */
export class TrendLines {
  private readonly lastAgents = new Map<string, string>();

  /** Call it for each sweep, oldest first. Returns each target with the key of its line. */
  place(targetRuns: TargetRun[]): [line: string, targetRun: TargetRun][] {
    return [...groupBy(targetRuns, (one) => [familyOf(one)])].flatMap(([family, versions]) => {
      const main =
        versions.find(({ agent }) => agent === withoutVersion(agent)) ??
        versions.find(({ agent }) => agent === this.lastAgents.get(family)) ??
        (versions[0] as TargetRun);
      this.lastAgents.set(family, main.agent);
      return versions.map((one): [string, TargetRun] => [one === main ? family : `${family} ${one.agent}`, one]);
    });
  }
}

/** A line that has had several versions goes by the agent's plain name. */
export function agentOfLine(targetRuns: TargetRun[]): string {
  const { agent } = targetRuns[0] as TargetRun;
  return targetRuns.every((one) => one.agent === agent) ? agent : withoutVersion(agent);
}
