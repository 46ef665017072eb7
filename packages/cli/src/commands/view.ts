import { type DashboardOptions, startDashboard } from '@evalfarm/api';
import type { Flags } from '../options.ts';
import { printResult } from '../output/text.ts';
import { untilStopSignal, writeLog } from '../process.ts';

export default async function viewCommand(flags: Flags<DashboardOptions>): Promise<void> {
  const { url, stop } = await startDashboard({ ...flags, onLog: writeLog });
  const signIn = process.env.EVALFARM_TOKEN ? ' Its password is EVALFARM_TOKEN, with any user name.' : '';
  printResult(flags, { url }, () => `The dashboard is at ${url} until Ctrl-C.${signIn}`);
  await untilStopSignal();
  await stop();
}
