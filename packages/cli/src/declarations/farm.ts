import { DEFAULT_LISTEN } from '@evalfarm/api/defaults';
import { appendValue, parsePositiveInteger } from '../flag-parsers.ts';
import {
  CONCURRENCY,
  IMAGE_CACHE,
  LISTEN,
  notifyOption,
  SERVER_BY_FLAG,
  withRequiredRedis,
  withServerOption,
} from '../flags.ts';
import { command } from './program.ts';

/** Running a fleet, and setting up and cleaning a machine. */
export function declareFarmCommands(): void {
  command('worker', "run a fleet's trials on this machine", () => import('../commands/worker.ts'), withRequiredRedis)
    .option('--slots <n>', CONCURRENCY[1], parsePositiveInteger)
    .option(...IMAGE_CACHE)
    .option('--listen <host:port>', 'serve /metrics and /healthz')
    .option('--lock <duration>', 'how long it may be silent before its trials go to others (default: 30s)');

  command(
    'scheduler',
    "keep a fleet's runs going, and serve the API and the dashboard",
    () => import('../commands/scheduler.ts'),
    withRequiredRedis,
  )
    .option(...LISTEN, DEFAULT_LISTEN)
    .addOption(notifyOption("every run's end, pauses and spent budget"));

  command(
    'backup <file>',
    'copy the whole store into one file, while runs go on',
    () => import('../commands/backup.ts'),
    withServerOption,
  ).option('--force', 'replace the file if it exists');

  command('gc', 'remove unused artifacts, and orphaned containers and volumes', () => import('../commands/gc.ts'))
    .option('--older-than <age>', 'also remove the runs, cached images and agents of this age, such as 30d')
    .option('--dry-run', 'list them, and remove nothing')
    .option(...SERVER_BY_FLAG);

  command('init', 'write a first config and suite into this folder', () => import('../commands/init.ts'));

  command('doctor', 'check Redis, Docker, the image, the config and the keys', () => import('../commands/doctor.ts'))
    .option(
      '-m, --model <provider/name>',
      'also call this model, to see that it answers and calls tools (repeatable)',
      appendValue,
    )
    .option('--agent <name>', 'also prove this agent, for free, against the mock provider (repeatable)', appendValue)
    .option('--model-name <name>', 'the name that the mock answers to, since agents choose their tools by it')
    .option('--image <name>', 'prove it in this image, in place of the default one');
}
