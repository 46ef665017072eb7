import { inShortTransactions, RunDraft, type Store } from '@evalfarm/results';
import { type BlobHash, BlobSet, type Logger, messageOf } from '@evalfarm/shared';

const EXPIRY_MS = 60 * 60_000;

/**
 * The blobs that clients have sent for plans that are yet to come. `gc` leaves them alone, and those that no run has
 * taken an hour after the last upload are removed.
 */
export class Uploads {
  private draft: RunDraft | undefined;
  private expiry: NodeJS.Timeout | undefined;

  constructor(
    private readonly store: Store,
    private readonly log: Logger,
  ) {}

  async add(blobs: Buffer[]): Promise<void> {
    const named = new BlobSet();
    for (const blob of blobs) named.add(blob);
    clearTimeout(this.expiry);
    this.expiry = setTimeout(() => this.discard(), EXPIRY_MS).unref();
    this.draft ??= new RunDraft(this.store);
    await inShortTransactions(this.store, this.draft.addBlobs(named));
  }

  /** Call it once a run holds these blobs. */
  async release(hashes: Iterable<BlobHash>): Promise<void> {
    if (this.draft) await inShortTransactions(this.store, this.draft.forgetBlobs(hashes));
    if (this.draft?.isEmpty) await this.discard();
  }

  /** What is left is removed by the next run or `gc`. */
  [Symbol.dispose](): void {
    clearTimeout(this.expiry);
    this.draft?.[Symbol.dispose]();
  }

  private async discard(): Promise<void> {
    const { draft } = this;
    this.draft = undefined;
    await draft?.discard().catch((error) => this.log.warn(`Unused uploads were not removed: ${messageOf(error)}`));
  }
}
