export { splice } from './guest/splice.ts';
export { WorkerHost } from './host.ts';
export { probeSandbox, startDefaultSandbox } from './probe.ts';
export { Engine } from './sandbox/engine.ts';
export { reportOnEngine } from './sandbox/engine-report.ts';
export { pruneEngine } from './sandbox/prune.ts';
export { readImageWorkspace } from './snapshots/image-workspace.ts';
export { defaultSlots, FarmWorker } from './worker.ts';
