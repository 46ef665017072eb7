import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CappedOutput } from './capped-output.ts';

test('however the bytes arrive, both ends are kept and no character is broken', () => {
  const texts = fc.string({ unit: fc.constantFrom('a', 'é', '€', '😀'), maxLength: 200, size: 'max' });
  fc.assert(
    fc.property(texts, fc.integer({ min: 1, max: 50 }), (text, chunkBytes) => {
      const bytes = Buffer.from(text);
      const output = new CappedOutput(40);
      for (let at = 0; at < bytes.length; at += chunkBytes) output.add(bytes.subarray(at, at + chunkBytes));
      if (bytes.length <= 40) return void expect(output.text()).toBe(text);
      const [head, tail] = output.text().split(`\n[… ${bytes.length - 40} bytes cut …]\n`);
      expect(text.startsWith(head) && text.endsWith(tail)).toBe(true);
      expect(Math.min(Buffer.byteLength(head), Buffer.byteLength(tail))).toBeGreaterThan(16);
    }),
    { seed: 1 },
  );
});
