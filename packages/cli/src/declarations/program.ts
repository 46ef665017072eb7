import { DEFAULT_STORE, EXIT } from '@evalfarm/api/defaults';
import { Command } from 'commander';
import manifest from '../../../../package.json' with { type: 'json' };
import { toApiOptions } from '../options.ts';

/** A command that does not throw has succeeded, unless it returns another exit code. */
type Loader = () => Promise<{ default(...args: never[]): Promise<number> | Promise<void> }>;

export const program = new Command('evalfarm')
  .description('Runs coding agents on suites of tests, each in its own container, and scores their work.')
  .version(manifest.version, '--version', 'print the version')
  // Commander echoes an unknown flag with its value, so the secret parts of a URL are hidden: its login and its path.
  .configureOutput({
    outputError: (text, write) => write(text.replace(/\/\/.*@/g, '//…@').replace(/(\/\/[^/?\s']*[/?])[^\s']+/g, '$1…')),
  })
  .exitOverride();

/** Declares a command, with `sharedFlags` in that order. Its code is loaded only when it runs, so --help is quick. */
export function command(
  usage: string,
  description: string,
  load: Loader,
  ...sharedFlags: ((command: Command) => Command)[]
): Command {
  const declared = program
    .command(usage)
    .description(description)
    .option('--json', 'print one JSON value on stdout')
    .option('--store <folder>', 'where runs are kept', DEFAULT_STORE)
    .action(async (...args) => {
      // Commander passes the arguments, then the flags, then the command.
      const options = { ...toApiOptions(args.at(-2)), command: [program.name(), ...process.argv.slice(2)] };
      const given = [...args.slice(0, -2), options];
      const exitCode = await (await load()).default(...(given as never[]));
      process.exitCode = typeof exitCode === 'number' ? exitCode : EXIT.ok;
    });
  for (const addTo of sharedFlags) addTo(declared);
  return declared;
}
