import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findRun, hasRun, listSubmissions, type Run, runStatus, type Store } from '@evalfarm/results';
import type { RunListener } from '@evalfarm/scheduler/service';
import { type Activity, type Logger, messageOf, webhookUrlSchema } from '@evalfarm/shared';
import { endMessage, type Notification, pauseMessage } from './messages.ts';
import { PauseFilter } from './pause-filter.ts';
import { Webhook } from './webhook.ts';

const FOLDER = 'notify';

interface WatchedRun {
  /** The run's own URL, besides the scheduler's. */
  url: string | undefined;
  webhooks: Webhook[];
  pauses: PauseFilter;
  hasEnded: boolean;
}

/**
 * Does --notify for a scheduler's runs. Until a run's end is posted, a file in the store's folder holds its URL, or is empty
 * if it has only the scheduler's. So a restart loses no end, and no backup, bundle or route can give a URL away.
 */
export class ServiceNotifier implements RunListener {
  private readonly folder: string;
  private readonly runs = new Map<string, WatchedRun>();
  /** The webhooks of each message that is being delivered. */
  private readonly posting = new Set<Webhook[]>();
  private readonly forAllRuns: Webhook[];
  private isDisposed = false;

  /** `url` gets the messages of every run. */
  constructor(
    private readonly store: Store,
    private readonly url: string | undefined,
    private readonly log: Logger,
  ) {
    this.folder = join(store.folder, FOLDER);
    this.forAllRuns = url === undefined ? [] : [this.openWebhook(url, log)];
    const submitted = listSubmissions(store);
    let saved: string[] = [];
    this.guarded(undefined, () => {
      if (existsSync(this.folder)) saved = readdirSync(this.folder);
    });
    for (const run of new Set([...saved, ...submitted.keys()]))
      this.guarded(run, () => {
        if (!saved.includes(run)) return this.onAccepted(run, undefined);
        this.watch(run, webhookUrlSchema.safeParse(readFileSync(join(this.folder, run), 'utf8')).data);
        if (!submitted.has(run)) this.onEnded(run);
      });
  }

  /** A run that is going on keeps its URL, unless the request brings another. */
  onAccepted(run: string, url: string | undefined): void {
    const old = this.runs.get(run);
    if (old && !old.hasEnded && (url === undefined || url === old.url)) return;
    this.guarded(run, () => {
      this.watch(run, url);
      if (!this.runs.has(run)) return;
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      writeFileSync(join(this.folder, run), url ?? '', { mode: 0o600, flush: true });
    });
  }

  onActivity(run: Run, { waits }: Activity): void {
    const watched = this.runs.get(run.id);
    const due = watched?.pauses.due(waits) ?? [];
    if (watched && due.length > 0) void this.post(watched, pauseMessage(run, due));
  }

  onEnded(run: string): void {
    const { store } = this;
    const watched = this.runs.get(run);
    if (!watched) return;
    watched.hasEnded = true;
    this.guarded(run, () => {
      if (!hasRun(store, run)) return this.onDropped(run);
      const message = endMessage(runStatus(store, findRun(store, run), false), '--server <its scheduler>');
      void this.post(watched, message).then(() => {
        // The run may have been resumed meanwhile.
        if (!this.isDisposed && this.runs.get(run) === watched) this.onDropped(run);
      });
    });
  }

  onDropped(run: string): void {
    this.runs.delete(run);
    this.guarded(run, () => rmSync(join(this.folder, run), { force: true }));
  }

  /** The next scheduler posts the ends that are left. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.isDisposed = true;
    await Promise.all([...this.posting].flat().map((webhook) => webhook.close(0)));
  }

  private watch(run: string, url: string | undefined): void {
    const own = url === undefined || url === this.url ? [] : [this.openWebhook(url, this.log.child({ run }))];
    const webhooks = [...own, ...this.forAllRuns];
    if (webhooks.length === 0) this.onDropped(run);
    else this.runs.set(run, { url, webhooks, pauses: new PauseFilter(), hasEnded: false });
  }

  private openWebhook(url: string, log: Logger): Webhook {
    return new Webhook(url, (message) => this.isDisposed || log.warn(message));
  }

  private async post({ webhooks }: WatchedRun, message: Notification): Promise<void> {
    const delivery = [...webhooks];
    this.posting.add(delivery);
    await Promise.all(delivery.map((webhook) => webhook.post(message)));
    this.posting.delete(delivery);
  }

  /** An error that reached the service would refuse the run, or stop the scheduler. */
  private guarded(run: string | undefined, work: () => void): void {
    try {
      work();
    } catch (error) {
      this.log.warn({ run }, `Notifications may be lost: ${messageOf(error)}`);
    }
  }
}
