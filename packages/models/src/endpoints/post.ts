import { messageOf } from '@evalfarm/shared';
import type { Dispatcher } from 'undici';
import { PROTOCOLS } from '../protocols/index.ts';
import type { ModelRoute, Provider } from '../providers.ts';
import { cloudOf } from './clouds/index.ts';
import { vendorCredentials } from './credentials/index.ts';
import type { Authorization } from './credentials/source.ts';
import { redact } from './redact.ts';
import { geminiMethod, type HttpRequest, type ModelCall, pathSegment, type RawResponse } from './request.ts';
import { fillVariables, secretsIn } from './variables.ts';

export { CredentialError } from './credentials/index.ts';

/** A provider's response, in the call's protocol. */
interface HttpResponse extends RawResponse {
  /** The credentials that the call carried. A response may quote them. */
  secrets: string[];
}

/** An agent's headers that could choose another account or price at a cloud, or spoil a signature. */
const CLOUD_HEADER = /^(x-(amzn?|goog|vertex|ms)-|date$)/;
/** A shorter key is a placeholder, which a header may hold by chance. */
const MIN_SECRET_CHARS = 8;

/** Sends one call to the route's provider. What it throws holds no credential. */
export async function post(
  http: Dispatcher,
  route: ModelRoute,
  call: ModelCall,
  signal: AbortSignal,
): Promise<HttpResponse> {
  const { provider, key } = route;
  const request = requestFor(route, call);
  const send = (authorization: Authorization): Promise<HttpResponse> =>
    sendWith(http, route, request, authorization, signal);
  if (!provider.vendor) {
    const { authorize } = cloudOf(provider) ?? PROTOCOLS[call.protocol];
    return send(key ? { headers: authorize(key), secrets: [key] } : { headers: {}, secrets: [] });
  }

  // Credentials may be revoked or replaced before their time, so a refusal gets one more try, with fresh ones.
  for (let tries = 1; ; tries++) {
    const credentials = await vendorCredentials(provider.vendor, provider, request, signal);
    const response = await send(credentials);
    if (response.status === 401 || response.status === 403) credentials.forget();
    if (response.status !== 401 || tries === 2) return response;
    response.body.on('error', () => {}).destroy();
  }
}

function requestFor({ provider, variables }: ModelRoute, call: ModelCall): HttpRequest {
  const cloud = cloudOf(provider);
  const headers = new Map(
    Object.entries(call.headers).filter(([name]) => !(provider.vendor || cloud) || !CLOUD_HEADER.test(name)),
  );
  for (const [name, text] of Object.entries(provider.headers ?? {})) {
    if (text === null) headers.delete(name.toLowerCase());
    else headers.set(name.toLowerCase(), fillVariables(text, variables));
  }
  const request = (cloud?.request ?? plainRequest)(provider, { ...call, headers: Object.fromEntries(headers) });

  const { url } = request;
  const added = Object.entries(provider.query ?? {}).map(([name, text]) => {
    url.searchParams.delete(name);
    return `${encodeURIComponent(name)}=${encodeURIComponent(fillVariables(text, variables))}`;
  });
  url.search = [url.search.slice(1), ...added].filter(Boolean).join('&');
  return request;
}

function plainRequest(provider: Provider, call: ModelCall): HttpRequest {
  const { protocol, model, path, query = '', headers, body } = call;
  const ownPath = provider.paths?.[protocol]
    ?.replaceAll('{model}', pathSegment(model))
    .replaceAll('{method}', geminiMethod(call));
  const url = new URL(ownPath ? provider.baseUrl + ownPath : PROTOCOLS[protocol].url(provider, model, path));
  url.search = query;
  return { url, headers, body };
}

async function sendWith(
  http: Dispatcher,
  { provider, variables }: ModelRoute,
  { url, headers, body }: HttpRequest,
  authorization: Authorization,
  signal: AbortSignal,
): Promise<HttpResponse> {
  const secrets = [...new Set([...authorization.secrets, ...secretsIn(provider, variables)])];
  try {
    const answer = await http.request({
      origin: url.origin,
      path: url.pathname + url.search,
      method: 'POST',
      headers: { ...headers, ...authorization.headers },
      body,
      signal,
    });
    // A response's headers go on to the agent, and some proxies echo those of the request.
    const safeHeaders = Object.entries(answer.headers).filter(
      ([name, value]) =>
        name === 'content-type' ||
        !secrets.some((secret) => secret.length >= MIN_SECRET_CHARS && String(value).includes(secret)),
    );
    const response = { status: answer.statusCode, headers: Object.fromEntries(safeHeaders), body: answer.body };
    return { ...((await cloudOf(provider)?.response?.(response)) ?? response), secrets };
  } catch (error) {
    throw new Error(redact(messageOf(error), secrets));
  }
}
