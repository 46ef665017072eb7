// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are Harbor's variables.
import { expect, test } from 'vitest';
import { verifierEnv } from './env.ts';

test("a verifier that gets one of a provider's keys from --env is not sent to the judge", () => {
  const written = { A: '${GEMINI_API_KEY}', B: '${GOOGLE_API_KEY:-}' };
  const given = (name) => (name === 'GEMINI_API_KEY' ? 'own' : undefined);
  expect(verifierEnv(written, given, 'task.toml')).toEqual({ env: { A: 'own', B: '' } });
  expect(verifierEnv(written, () => undefined, 'task.toml').judge.protocols).toEqual(['gemini']);
});
