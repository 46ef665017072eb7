import { type SchedulerOptions, startScheduler } from '@evalfarm/api';
import type { Flags } from '../options.ts';
import { keepHeapSmall, untilStopSignal, writeLog } from '../process.ts';

export default async function schedulerCommand(flags: Flags<SchedulerOptions>): Promise<void> {
  keepHeapSmall();
  const scheduler = await startScheduler({ ...flags, onLog: writeLog });
  await Promise.race([scheduler.closed, untilStopSignal().then(scheduler.stop)]);
}
