import type Docker from 'dockerode';

const POLL_MS = 2000;
const MEASURE_TIMEOUT_MS = 30_000;

/** Enforces the disk limit by polling the container's size, because overlay file systems support no quota. */
export class DiskWatch {
  /** What the container holds that does not count towards the limit. */
  allowedExtraBytes = 0;
  private timer: NodeJS.Timeout | undefined;
  private isStopped = false;

  constructor(
    private readonly container: Docker.Container,
    private readonly limitBytes: number,
    private readonly onExceeded: () => Promise<unknown>,
  ) {}

  /** Starts polling. Later calls do nothing. */
  start(): void {
    if (!this.timer) this.schedule();
  }

  async check(): Promise<void> {
    const options = { size: true, abortSignal: AbortSignal.timeout(MEASURE_TIMEOUT_MS) };
    const found = await this.container.inspect(options).catch(() => ({}));
    if (((found as { SizeRw?: number }).SizeRw ?? 0) >= this.limitBytes + this.allowedExtraBytes)
      await this.onExceeded();
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  private schedule(): void {
    if (!this.isStopped) this.timer = setTimeout(() => void this.check().then(() => this.schedule()), POLL_MS);
  }
}
