export { splice } from './guest/splice.ts';
export { WorkerHost } from './host.ts';
export { probeSandbox, startPlainSandbox } from './probe.ts';
export { defaultSlots, startWorker } from './worker.ts';
