import type { GateFinding } from '@evalfarm/scheduler';
import { oneLine, targetName } from '@evalfarm/shared';
import { paint } from './text.ts';

const MARKS = { pass: ['green', '✓'], fail: ['red', '✗'], unknown: ['yellow', '?'] } as const;

export function renderGates(findings: GateFinding[]): string {
  return findings
    .flatMap((finding) => {
      const [colour, mark] = MARKS[finding.verdict];
      return [
        `${paint(colour, mark)} --${finding.gate}, ${targetName(finding)}: ${oneLine(finding.message, 400)}`,
        ...finding.warnings.map((warning) => `  warning: ${oneLine(warning, 400)}`),
      ];
    })
    .join('\n');
}
