// Which of a run's waiting jobs a worker should take, and which image it should fetch next.
import { groupBy } from '@evalfarm/shared';

export interface WaitingJob {
  queue: string;
  id: string;
  run: string;
  /** The trial's position in its run. */
  number: number;
  /** The key of its image. Undefined for the default image, and in a run that has only one. */
  image: string | undefined;
}

/** From best to worst: this worker has the image, it is fetching it ahead, no worker has it, or only others have. */
const STANDINGS = ['here', 'coming', 'unclaimed', 'elsewhere'] as const;
export type Standing = (typeof STANDINGS)[number];
export type StandingOf = (image: string | undefined) => Standing;

/** The jobs of the best standing, in the order in which to try them. All but those that are `here` share an image. */
export function preferredJobs(jobs: WaitingJob[], standingOf: StandingOf): { standing: Standing; jobs: WaitingJob[] } {
  const byStanding = groupBy(inRunOrder(jobs), ({ image }) => [standingOf(image)]);
  const standing = STANDINGS.find((one) => byStanding.has(one)) ?? 'here';
  const best = byStanding.get(standing) ?? [];
  if (standing === 'here') return { standing, jobs: best };
  const byImage = [...groupBy(best, ({ image }) => [image]).values()];
  // A second copy of an image is worth most where the most work waits.
  if (standing === 'elsewhere') byImage.sort((a, b) => b.length - a.length);
  return { standing, jobs: byImage[0] ?? [] };
}

/** A job of the image to fetch ahead. Undefined while the images that are here have more jobs than the worker has slots. */
export function jobToFetchFor(jobs: WaitingJob[], standingOf: StandingOf, slots: number): WaitingJob | undefined {
  if (jobs.filter(({ image }) => standingOf(image) === 'here').length > slots) return undefined;
  return inRunOrder(jobs).find(({ image }) => standingOf(image) === 'unclaimed');
}

/** This order holds across queues, so that a fast model does not run ahead and need each image a second time. */
function inRunOrder(jobs: WaitingJob[]): WaitingJob[] {
  return jobs.toSorted((a, b) => a.number - b.number);
}
