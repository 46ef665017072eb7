import type { IncomingMessage } from 'node:http';
import { formatBytes, MAX, type Message, type ModelRoute, tryJson } from '@evalfarm/shared';
import { z } from 'zod';
import { readCapped, TooLarge } from '../async.ts';
import { PROTOCOLS, protocolOfPath } from './protocols/index.ts';
import type { Protocol } from './protocols/protocol.ts';
import type { UpstreamRequest } from './upstream.ts';

/** The gateway's own answer to a request that it will not forward. */
export class Rejection extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export interface ModelRequest {
  protocol: Protocol;
  messages: Message[];
  upstream: UpstreamRequest;
  isExtra?(event: unknown): boolean;
}

/** Headers that describe the agent's own connection, or could choose another account. */
const NOT_FORWARDED =
  /^(host|connection|keep-alive|te|trailer|upgrade|expect|transfer-encoding|content-.*|accept-encoding|cookie|proxy-.*|authorization|.*api-key|openai-(organization|project))$/;

const bodySchema = z.looseObject({ model: z.string() });

/** Turns an agent's request into the provider's, if it is an inference call for the trial's model. */
export async function readRequest(request: IncomingMessage, route: ModelRoute): Promise<ModelRequest> {
  const { provider, name, key } = route;
  const { pathname, search } = new URL(request.url ?? '/', 'http://gateway');
  const protocolName = request.method === 'POST' ? protocolOfPath(pathname) : undefined;
  if (!protocolName)
    throw new Rejection(404, `evalfarm serves only inference calls, not ${request.method} ${pathname}`);
  if (!provider.protocols.includes(protocolName)) {
    throw new Rejection(400, `${provider.name} speaks ${provider.protocols.join(' and ')}, not ${protocolName}`);
  }
  const protocol = PROTOCOLS[protocolName];
  const { body, messages } = await readBody(request, protocol);
  if (body.model !== name && body.model !== `${provider.name}/${name}`) {
    throw new Rejection(400, `this trial's model is "${name}", not "${body.model}"`);
  }
  const demanded = protocol.demandUsage?.(body);
  const passed = Object.entries(request.headers).filter(([header]) => !NOT_FORWARDED.test(header));
  const headers = {
    ...Object.fromEntries(passed.map(([header, value]) => [header, String(value)])),
    ...(key ? protocol.authorize(key) : {}),
    'content-type': 'application/json',
  };
  const url = new URL(protocol.url(provider.baseUrl.replace(/\/+$/, '')) + search);
  const upstream = { url, headers, body: JSON.stringify({ ...(demanded?.request ?? body), model: name }) };
  return { protocol, messages, upstream, isExtra: demanded?.isExtra };
}

async function readBody(
  request: IncomingMessage,
  protocol: Protocol,
): Promise<{ body: z.infer<typeof bodySchema>; messages: Message[] }> {
  try {
    const bytes = await readCapped(request.iterator({ destroyOnReturn: false }), MAX.modelMessageBytes);
    const body = bodySchema.parse(tryJson(bytes.toString()));
    return { body, messages: protocol.messages(body) };
  } catch (error) {
    if (error instanceof TooLarge)
      throw new Rejection(413, `the request is over ${formatBytes(MAX.modelMessageBytes)}`);
    if (error instanceof z.ZodError) throw new Rejection(400, `not a valid request: ${z.prettifyError(error)}`);
    throw error;
  }
}
