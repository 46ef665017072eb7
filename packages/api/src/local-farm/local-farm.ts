import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { type FarmAddress, UserError } from '@evalfarm/shared';
import { forkFarm } from './fork.ts';

/** The only message that the farm's process is sent. */
export interface FarmSettings {
  workerId: string;
  configFolder: string;
  slots: number | undefined;
  /** Overrides the config's setting. */
  imageCacheBytes: number | undefined;
  /** If false, the default image is built only once something needs it. */
  needsContainers: boolean;
}

export type StartupReply = { type: 'ready'; address: FarmAddress } | { type: 'refused'; message: string };

/** A handle on the child process that holds a private Redis and a worker. */
export class LocalFarm {
  readonly exited: Promise<void>;
  private readonly child: ChildProcess;
  private readonly startupReply: Promise<StartupReply | undefined>;

  constructor(settings: FarmSettings, onLog: (message: string) => void) {
    this.child = forkFarm();
    // A failure to send is ignored, since `exited` reports a child that has died.
    this.child.send(settings, () => {});
    this.exited = once(this.child, 'exit').then(() => {});
    this.startupReply = Promise.race([once(this.child, 'message').then(([message]) => message), this.exited]);
    createInterface(this.child.stderr as Readable).on('line', onLog);
  }

  async ready(): Promise<FarmAddress> {
    const startupReply = await this.startupReply;
    if (startupReply?.type === 'ready') return startupReply.address;
    throw new UserError(
      startupReply?.type === 'refused' ? startupReply.message : 'The worker exited while it was starting.',
    );
  }

  /** Returns once Redis and every container are gone. */
  async [Symbol.asyncDispose](): Promise<void> {
    if (this.child.connected) this.child.disconnect();
    await this.exited;
  }
}
