import { AGENT_DIR } from '../guest/layout.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { ModelAccess } from '../trial/attempt.ts';

/** Client libraries refuse to start without a key. The gateway drops this one and adds the real one. */
const PLACEHOLDER_KEY = 'evalfarm-placeholder';

export function promptEnvironment(prompt: string, step: number): Record<string, string> {
  return { EVALFARM_PROMPT: prompt, EVALFARM_STEP: String(step), EVALFARM_AGENT_DIR: AGENT_DIR };
}

/** Opens the gateway in the container, and gives the variables that point an agent at it. */
export async function offerModel(model: ModelAccess | undefined, sandbox: Sandbox): Promise<Record<string, string>> {
  if (!model) return {};
  const { provider, name } = model.route;
  const origin = `http://127.0.0.1:${await sandbox.listen((connection) => model.gateway.accept(connection))}`;
  return {
    EVALFARM_MODEL: name,
    EVALFARM_BASE_URL: `${origin}/v1`,
    EVALFARM_PROTOCOL: provider.protocols[0] as string,
    EVALFARM_API_KEY: PLACEHOLDER_KEY,
  };
}
