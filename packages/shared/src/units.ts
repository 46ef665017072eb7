import * as z from 'zod';

export const KiB = 1024;
export const MiB = 1024 * KiB;
export const GiB = 1024 * MiB;

const MS_PER_UNIT = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
const BYTES_PER_UNIT = { g: GiB, m: MiB, k: KiB };

function quantity(units: Record<string, number>, pattern: RegExp, error: string): z.ZodType<number, string> {
  return z
    .string({ error })
    .regex(pattern, { error })
    .transform((text) => {
      const [, amount = '', unit = ''] = pattern.exec(text) ?? [];
      return Math.round(Number(amount) * (units[unit.toLowerCase()] ?? 0));
    });
}

export const durationMs = quantity(
  MS_PER_UNIT,
  /^(\d+(?:\.\d+)?) ?(ms|s|m|h)$/i,
  'expected a duration with its unit, such as "30s", "5m" or "2h"',
).refine((ms) => ms > 0 && ms <= 168 * MS_PER_UNIT.h, 'expected a duration above 0 and of at most 168h');

export const ageMs = quantity(
  MS_PER_UNIT,
  /^(\d+(?:\.\d+)?) ?(s|m|h|d)$/i,
  'expected an age with its unit, such as "12h" or "30d"',
);

export const sizeBytes = quantity(
  BYTES_PER_UNIT,
  /^(\d+(?:\.\d+)?) ?([kmg])(?:i?b)?$/i,
  'expected a size with its unit, such as "512m" or "2g"',
);
