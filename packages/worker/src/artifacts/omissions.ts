import { clip, plural } from '@evalfarm/shared';

const MAX_LISTED = 5;

/** Counts the files that are left out of an artifact, for one note. */
export class Omissions {
  private count = 0;
  private readonly examples: string[] = [];

  constructor(private readonly source: string) {}

  readonly add = (path: string, cause: string): void => {
    if (this.count++ < MAX_LISTED) this.examples.push(`${JSON.stringify(clip(path || this.source, 100))} (${cause})`);
  };

  report(onNote: (note: string) => unknown): void {
    if (this.count > 0)
      onNote(`${plural(this.count, 'file')} left out of the artifact ${this.source}: ${this.examples.join(', ')}`);
  }
}
