import { posix } from 'node:path';
import { commandText, durationMs, MAIN, MiB, sizeBytes } from '@evalfarm/shared';
import * as z from 'zod';

export const hostName = z
  .string()
  .regex(/^[a-z\d][\w.-]{0,62}$/i, 'expected up to 63 letters, digits, "_", "." and "-"');

/** A place in a container to put files or a volume. */
export const containerPath = z
  .string()
  .regex(/^\/[^\0]*$/, 'expected an absolute path, such as "/data"')
  .transform((path) => posix.resolve(path))
  .refine((path) => !/^\/($|(proc|sys|\.evalfarm[^/]*)(\/|$))/.test(path), 'is a place that the container needs');

export const volumesInput = z
  .record(hostName, containerPath)
  .default({})
  .describe('The path of each volume, by its name. Containers that name the same volume share it.');

const command = z.union([commandText.transform((script) => ['sh', '-c', script]), z.array(z.string())], {
  error: 'expected a shell command, or a program and its arguments as a list',
});

const healthcheck = z.strictObject({
  command,
  interval: durationMs.prefault('1s'),
  timeout: durationMs.prefault('30s'),
  retries: z.int().positive().default(60),
});

/** The `services` field. `image` is the schema of a test's own. */
export function servicesInput<Image extends z.ZodType>(image: Image) {
  const service = z.strictObject({
    image: image.optional(),
    entrypoint: z.array(z.string()).optional(),
    command: command.optional().describe("Replaces the image's CMD."),
    env: z.record(z.string(), z.union([z.string(), z.number().transform(String)])).default({}),
    user: z.union([z.string(), z.int().nonnegative().transform(String)]).optional(),
    workdir: z.string().startsWith('/').optional(),
    files: z
      .record(containerPath, z.union([z.string(), z.instanceof(Uint8Array).meta({ type: 'string' })]))
      .optional()
      .describe('Files for the service alone, by their absolute paths.'),
    healthcheck: z
      .union([command.transform((words) => healthcheck.parse({ command: words })), healthcheck], {
        error: 'expected a command, or { command, interval, timeout, retries }',
      })
      .optional()
      .describe('The service is ready once this exits with 0.'),
    dependsOn: z.array(hostName).default([]).describe('Services that must be ready before this one starts.'),
    runsOnce: z.boolean().default(false).describe('The service is ready once it has exited with 0.'),
    aliases: z.array(hostName).default([]),
    volumes: volumesInput,
    limits: z
      .strictObject({
        memory: sizeBytes.refine((bytes) => bytes >= 16 * MiB, 'expected at least "16m"').optional(),
        cpus: z.number().min(0.1).optional(),
        processes: z.int().min(8).optional(),
      })
      .default({}),
  });
  const name = hostName.refine((text) => ![MAIN, 'localhost'].includes(text), "is a name of the agent's container");
  return z.record(name, service).default({});
}
