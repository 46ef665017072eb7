import fc from 'fast-check';
import { expect, test } from 'vitest';
import { escapeControls } from './display.ts';
import { parseYaml, toYaml } from './yaml.ts';

test('any text comes back from `toYaml` as it was, and nothing in it acts on a terminal', () => {
  const pieces = [...' \n\t\r#:-"\'\\*&|>$a1\x1b\x7f\x85\u2028\u202e\ufeff', '<<', '---', 'null', '1.20', '😀'];
  const text = fc.string({ unit: fc.constantFrom(...pieces) });
  fc.assert(
    fc.property(text, text, (key, value) => {
      const written = { list: [value], map: { [key]: { value } } };
      const yaml = toYaml(written);
      expect(parseYaml(yaml, 'the test')).toEqual(written);
      expect(escapeControls(yaml)).toBe(yaml);
    }),
    { seed: 1, numRuns: 300, examples: [['<<', '<<']] },
  );
});
