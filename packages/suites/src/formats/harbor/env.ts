import type { ProtocolName, VerifierJudge } from '@evalfarm/shared';
import { missingVariable, type Variables } from '../../variables.ts';

type Env = Record<string, string>;

/** In an `env` table, Harbor fills in only a value that is one whole `${NAME}` or `${NAME:-default}`. */
const TEMPLATE = /^\$\{([^}:]+)(?::-(.*))?\}$/;

interface ModelApi {
  keys: string[];
  /** The variables in which its clients look for a base URL, each with the path that they expect it to end in. */
  urls: Env;
  protocols: ProtocolName[];
}

const MODEL_APIS: ModelApi[] = [
  {
    keys: ['OPENAI_API_KEY'],
    urls: { OPENAI_BASE_URL: '/v1', OPENAI_API_BASE: '/v1' },
    protocols: ['openai-chat', 'openai-responses'],
  },
  {
    keys: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'],
    urls: { ANTHROPIC_BASE_URL: '', ANTHROPIC_API_BASE: '' },
    protocols: ['anthropic-messages'],
  },
  {
    keys: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
    urls: { GOOGLE_GEMINI_BASE_URL: '', GEMINI_BASE_URL: '', GEMINI_API_BASE: '/v1beta' },
    protocols: ['gemini'],
  },
  {
    keys: ['OPENROUTER_API_KEY'],
    urls: { OPENROUTER_BASE_URL: '/v1', OPENROUTER_API_BASE: '/v1' },
    protocols: ['openai-chat'],
  },
];

function filled(env: Env, variables: Variables, place: string): Env {
  const entries = Object.entries(env).map(([name, text]) => {
    const [, asked, fallback] = TEMPLATE.exec(text) ?? [];
    if (asked === undefined) return [name, text];
    const value = variables(asked) ?? fallback;
    if (value === undefined) throw missingVariable(`${place}.${name}`, asked);
    return [name, value];
  });
  return Object.fromEntries(entries);
}

/** Fills in the `env` tables of a task's config, except those of verifiers, which are for `verifierEnv`. */
export function fillEnvTables(section: object, variables: Variables, file: string, path: string[] = []): void {
  for (const [key, value] of Object.entries(section)) {
    if (typeof value !== 'object' || value === null || key === 'metadata' || key === 'task') continue;
    if (key === 'verifier') takeOverModelVariables(value, variables);
    if (key !== 'env') fillEnvTables(value, variables, file, [...path, key]);
    else if (path.at(-1) !== 'verifier')
      Object.assign(value, filled(value, variables, `${file}: ${[...path, key].join('.')}`));
  }
}

/** A separate verifier's container starts before the gateway opens, so only its command can get the way to the judge. */
function takeOverModelVariables(verifier: { env: Env; environment?: { env: Env } }, variables: Variables): void {
  const { environment } = verifier;
  if (!environment || apisAskedIn(environment.env, variables).length === 0) return;
  const entries = Object.entries(environment.env);
  verifier.env = { ...Object.fromEntries(entries.filter(([, text]) => TEMPLATE.test(text))), ...verifier.env };
  environment.env = Object.fromEntries(entries.filter(([, text]) => !TEMPLATE.test(text)));
}

/** Those whose key the table asks for, and --env does not give. */
function apisAskedIn(env: Env, variables: Variables): ModelApi[] {
  const asked = Object.values(env).map((text) => TEMPLATE.exec(text)?.[1]);
  return MODEL_APIS.filter(({ keys }) => {
    const wanted = keys.filter((key) => asked.includes(key));
    return wanted.length > 0 && wanted.every((key) => variables(key) === undefined);
  });
}

/**
 * Fills in a verifier's variables. If it asks for a provider's key that --env does not give, it is to call the judge,
 * and the variables that lead there are left to the worker.
 */
export function verifierEnv(written: Env, variables: Variables, file: string): { env: Env; judge?: VerifierJudge } {
  const place = `${file}: verifier.env`;
  const apis = apisAskedIn(written, variables);
  if (apis.length === 0) return { env: filled(written, variables, place) };

  const urls = new Map(
    apis.flatMap(({ urls }) =>
      Object.entries(urls).map(([name, path]) => [name, `\${EVALFARM_ORIGIN}${path}`] as const),
    ),
  );
  const toJudge = (text: string): string | undefined => {
    const [, asked = '', fallback] = TEMPLATE.exec(text) ?? [];
    if (variables(asked) !== undefined) return urls.get(asked);
    if (apis.some(({ keys }) => keys.includes(asked))) return `\${EVALFARM_API_KEY}`;
    // A default name stays, since a library may choose its protocol by it. The judge answers to any name.
    return !fallback && /(^|_)MODEL(_NAME)?$/.test(asked) ? `\${EVALFARM_MODEL}` : urls.get(asked);
  };
  const [own, env]: [Env, Env] = [{}, Object.fromEntries(urls)];
  for (const [name, text] of Object.entries(written)) {
    const value = urls.get(name) ?? toJudge(text);
    if (value === undefined) own[name] = text;
    else env[name] = value;
  }
  return { env: filled(own, variables, place), judge: { env, protocols: apis.flatMap(({ protocols }) => protocols) } };
}
