import { Console } from 'node:console';
import { EXIT } from '@evalfarm/api/defaults';
import { CommanderError } from 'commander';
import { declareFarmCommands } from './declarations/farm.ts';
import { declareManagementCommands } from './declarations/managing.ts';
import { program } from './declarations/program.ts';
import { declareResultCommands } from './declarations/results.ts';
import { declareRunCommands } from './declarations/running.ts';
import { exitWhenFlushed, watchOutput } from './stdio.ts';

// --help lists the commands in this order.
declareRunCommands();
declareManagementCommands();
declareResultCommands();
declareFarmCommands();

// Suites are code, and whatever they log must not end up among the results.
globalThis.console = new Console(process.stderr);
watchOutput();

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.badInput;
  else process.exitCode = (await import('./output/failure.ts')).reportFailure(error);
}
// A suite may have left a timer or a socket open, so the process does not end by itself.
exitWhenFlushed();
