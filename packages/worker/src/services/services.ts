import { setTimeout as sleep } from 'node:timers/promises';
import { asFault, Fault, formatBytes } from '@evalfarm/shared';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { Attempt } from '../trial/attempt.ts';
import { bytesIfAny } from '../trial/blobs.ts';
import { readImageSettings } from './image-settings.ts';
import { mainMember } from './main-member.ts';
import type { Service } from './service.ts';
import type { ServiceGroup } from './service-group.ts';
import { NotStarted, startMembers } from './start-up.ts';

const START_TIMEOUT_MS = 10 * 60_000;
const DISK_POLL_MS = 2000;

/** Starts the services of a group, and watches them during the trial. Its methods throw only Faults. */
export class Services {
  /** The services whose end has been looked into. */
  private readonly noted = new Set<string>();

  constructor(
    private readonly attempt: Attempt,
    readonly group: ServiceGroup,
  ) {}

  /** The service of that name, in which a command can be run or a path read. */
  get(name: string): Service | undefined {
    return this.group.services.get(name);
  }

  /** Replaces the list of the hosts that the services may reach. */
  allow(hosts: string[]): void {
    this.group.proxy?.proxy.allow(hosts);
  }

  /** Starts the services, and the entry point of the agent's container. Returns once they are all ready. */
  async start(sandbox: Sandbox): Promise<void> {
    const { main } = this.group.spec;
    try {
      const settings = await readImageSettings(this.attempt.engine.docker, sandbox.spec.image.id);
      const member = mainMember(sandbox, main, settings, await bytesIfAny(this.attempt.blobs, main.files));
      void this.watchDisk(sandbox);
      await startMembers([member, ...this.group.members], START_TIMEOUT_MS, this.group.signal);
    } catch (error) {
      if (!(error instanceof NotStarted)) throw asFault(error, 'sandbox', 'the services did not start');
      const service = this.get(error.member);
      const isOutOfMemory = (await service?.ending())?.isOutOfMemory;
      const reason = `${error.message}${isOutOfMemory ? ', out of memory' : ''}${await logsOf(service)}`;
      throw new Fault('sandbox', `the service "${error.member}" did not start: ${reason}`, true);
    }
  }

  /**
   * Notes each service that has failed, or ended though none waited for that, with its logs. The agent may have caused
   * that, so it is no error, unless the service was stopped from outside the trial or lost with the engine.
   */
  async assertUndisturbed(): Promise<void> {
    const { main, containers } = this.group.spec;
    await this.group.keeper?.ping();
    for (const [name, service] of this.group.services) {
      const ending = this.noted.has(name) ? undefined : await service.ending();
      if (!ending) continue;
      this.noted.add(name);
      const how = ending.isOutOfMemory ? 'ran out of memory' : `exited with ${ending.exitCode}`;
      const wasToComplete = [main, ...containers].some(({ dependsOn }) => dependsOn[name] === 'completed');
      if (ending.exitCode !== 0 || !wasToComplete)
        this.attempt.evidence.notes.add(`the service "${name}" ${how}${await logsOf(service)}`);
    }
  }

  /** The services and the volumes together have a disk limit, as large as that of the agent's container. */
  private async watchDisk(sandbox: Sandbox): Promise<void> {
    const { group, attempt } = this;
    const { diskBytes } = attempt.limits;
    const services = [...group.services.values()];
    if (!group.keeper) return;
    // The files that the volumes start with do not count, as those of an image do not.
    const maxBytes = diskBytes + (await group.volumeBytes().catch(() => 0));
    while (await sleep(DISK_POLL_MS, true, { signal: group.signal }).catch(() => false)) {
      const sizes = await Promise.allSettled([group.volumeBytes(), ...services.map((one) => one.diskBytes())]);
      if (sizes.reduce((sum, size) => sum + (size.status === 'fulfilled' ? size.value : 0), 0) < maxBytes) continue;
      attempt.evidence.notes.add(`the services and volumes reached the disk limit of ${formatBytes(diskBytes)}`);
      sandbox.exceededDiskLimit = true;
      await Promise.allSettled([sandbox.stopProcesses(true), ...services.map((one) => one.kill())]);
    }
  }
}

async function logsOf(service: Service | undefined): Promise<string> {
  const logs = await service?.logs();
  return logs ? `. Its log ends:\n${logs}` : '';
}
