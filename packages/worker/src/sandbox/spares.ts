import type { SandboxSpec } from './container.ts';
import type { Engine } from './engine.ts';
import { Sandbox } from './sandbox.ts';

/** Long enough for a slot to send its result and take the next job. */
const KEPT_MS = 3000;

interface Spare {
  key: string;
  spec: SandboxSpec;
  abort: AbortController;
  /** It is about to be withdrawn, and so is taken first. */
  isExpiring?: boolean;
  /** Undefined if it did not start. */
  sandbox: Promise<Sandbox | undefined>;
}

/** Containers that are started before they are needed. Nothing but the relay runs in one until it is taken. */
export class Spares {
  private readonly waiting = new Set<Spare>();

  constructor(private readonly engine: Engine) {}

  /** Unless it is taken, it goes when `signal` aborts, or soon after the result is disposed of. */
  offer(wanted: SandboxSpec, afterMs: number, signal: AbortSignal): Disposable {
    const [spec, abort] = [{ ...wanted }, new AbortController()];
    let spare: Spare | undefined;
    const timer = setTimeout(() => {
      if (signal.aborted) return;
      const sandbox = Sandbox.start(this.engine, spec, abort.signal).catch(() => undefined);
      spare = { key: JSON.stringify(spec), spec, abort, sandbox };
      this.waiting.add(spare);
    }, afterMs);
    const withdraw = (): void => {
      if (spare && this.waiting.delete(spare)) abort.abort();
    };
    signal.addEventListener('abort', withdraw);
    return {
      [Symbol.dispose]() {
        clearTimeout(timer);
        if (spare) spare.isExpiring = true;
        setTimeout(withdraw, KEPT_MS).unref();
      },
    };
  }

  /** One that was made to the same spec, if there is one and it still answers. Aborting `signal` removes it. */
  async take(spec: SandboxSpec, signal: AbortSignal): Promise<Sandbox | undefined> {
    const key = JSON.stringify(spec);
    const fitting = [...this.waiting].filter((candidate) => candidate.key === key);
    const spare = fitting.find(({ isExpiring }) => isExpiring) ?? fitting[0];
    if (!spare || signal.aborted) return undefined;
    this.waiting.delete(spare);
    signal.addEventListener('abort', () => spare.abort.abort());
    try {
      const sandbox = await spare.sandbox;
      await sandbox?.ping();
      spare.spec.onNote = spec.onNote;
      return sandbox;
    } catch {
      spare.abort.abort();
      return undefined;
    }
  }
}
