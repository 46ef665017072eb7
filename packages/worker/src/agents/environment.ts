import type { ModelRoute } from '@evalfarm/shared';
import { AGENT_DIR } from '../guest/layout.ts';

/** Client libraries refuse to start without a key. The gateway drops this one and adds the real one. */
const PLACEHOLDER_KEY = 'evalfarm-placeholder';

export function promptEnvironment(prompt: string, step: number): Record<string, string> {
  return { EVALFARM_PROMPT: prompt, EVALFARM_STEP: String(step), EVALFARM_AGENT_DIR: AGENT_DIR };
}

export function modelEnvironment({ provider, name }: ModelRoute, gatewayPort: number): Record<string, string> {
  const origin = `http://127.0.0.1:${gatewayPort}`;
  return {
    EVALFARM_MODEL: name,
    EVALFARM_BASE_URL: `${origin}/v1`,
    EVALFARM_PROTOCOL: provider.protocols[0] as string,
    EVALFARM_API_KEY: PLACEHOLDER_KEY,
  };
}
