import type Docker from 'dockerode';

const POLL_MS = 2000;
const MEASURE_TIMEOUT_MS = 30_000;

/** Overlay file systems take no quota, so what a container has written is measured. */
export class DiskWatch {
  private timer: NodeJS.Timeout | undefined;
  private isStopped = false;

  constructor(
    private readonly container: Docker.Container,
    private readonly limitBytes: number,
    private readonly onOver: () => Promise<unknown>,
  ) {}

  /** Only the first call counts. */
  start(): void {
    if (!this.timer) this.schedule();
  }

  async check(): Promise<void> {
    const options = { size: true, abortSignal: AbortSignal.timeout(MEASURE_TIMEOUT_MS) };
    const found = await this.container.inspect(options).catch(() => ({}));
    if (((found as { SizeRw?: number }).SizeRw ?? 0) >= this.limitBytes) await this.onOver();
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  private schedule(): void {
    if (!this.isStopped) this.timer = setTimeout(() => void this.check().then(() => this.schedule()), POLL_MS);
  }
}
