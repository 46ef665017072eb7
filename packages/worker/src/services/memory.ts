import { allServicesOf, GiB, type ServicesSpec, type TestSpec, unlessAborted } from '@evalfarm/shared';

/** What a trial counts for, and a service that states no limit. Most use far less than their limit. */
export const ASSUMED_BYTES = GiB;

interface Reservation {
  bytes: number;
  grant(): void;
}

/** A separate verifier counts as one more trial where it runs beside the agent's container. After the last step, it replaces that. */
export function verifierBytes({ steps }: TestSpec): number {
  return Math.min(
    ASSUMED_BYTES,
    Math.max(0, ...steps.slice(0, -1).map(({ verifier }) => verifier?.limits.memoryBytes ?? 0)),
  );
}

/** Counts services toward the engine's memory, so that a worker runs fewer trials at once when they have some. */
export class ServiceMemory {
  /** In the order in which they were asked for, which is also the order in which they are granted. */
  private readonly reservations = new Set<Reservation>();
  private readonly trialBytes: number;

  constructor(
    private readonly engineBytes: number,
    slots: number,
  ) {
    // A user who asks for more slots than that allows expects smaller trials.
    this.trialBytes = Math.min(ASSUMED_BYTES, Math.floor(engineBytes / slots));
  }

  /** How many trials fit beside the services that run or wait now. */
  get usableSlots(): number {
    const reserved = [...this.reservations].reduce((sum, { bytes }) => sum + bytes, 0);
    return Math.max(1, Math.floor((this.engineBytes - reserved) / this.trialBytes));
  }

  /** Reserves for all that a trial of the test runs beside the agent's container. */
  reserveFor(test: TestSpec, signal: AbortSignal): Promise<Disposable | undefined> {
    return this.reserve(allServicesOf(test), signal, verifierBytes(test));
  }

  /** Waits until a trial's services and `otherBytes` fit, or until no other trial has any. */
  async reserve(services: ServicesSpec[], signal: AbortSignal, otherBytes = 0): Promise<Disposable | undefined> {
    const bytes = services
      .flatMap(({ containers }) => containers)
      .reduce((sum, one) => sum + (one.limits.memoryBytes ?? ASSUMED_BYTES), otherBytes);
    if (bytes === 0) return undefined;
    const reservation = { bytes, grant: (): void => {} };
    const granted = new Promise<void>((resolve) => Object.assign(reservation, { grant: resolve }));
    const release = (): void => {
      this.reservations.delete(reservation);
      this.grantWhatFits();
    };
    this.reservations.add(reservation);
    this.grantWhatFits();
    await unlessAborted(granted, signal).catch((error) => {
      release();
      throw error;
    });
    return { [Symbol.dispose]: release };
  }

  private grantWhatFits(): void {
    let leftBytes = this.engineBytes;
    for (const [index, { bytes, grant }] of [...this.reservations].entries()) {
      leftBytes -= this.trialBytes + bytes;
      if (leftBytes >= 0 || index === 0) grant();
    }
  }
}
