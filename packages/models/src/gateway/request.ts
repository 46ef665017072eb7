import type { IncomingMessage } from 'node:http';
import { formatBytes, MAX, type Message, type ModelSpec, readCapped, TooLarge, tryJson } from '@evalfarm/shared';
import * as z from 'zod';
import { modelOf, PROTOCOLS, protocolOfPath } from '../protocols/index.ts';
import { type Protocol, type RequestBody, withFields } from '../protocols/protocol.ts';
import type { ModelRoute } from '../providers.ts';
import { hasTools, stripHostedTools } from './hosted-tools.ts';
import { type SentSettings, sentSettings } from './rejected-settings.ts';
import type { UpstreamRequest } from './upstream.ts';

/** The error that the gateway itself returns for a request that it will not forward. */
export class RejectedRequest extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** What a trial may ask of its provider. */
export interface RequestRules {
  route: ModelRoute;
  model: ModelSpec;
  hostedTools: boolean;
  renamesModel: boolean;
}

export interface ModelRequest {
  protocol: Protocol;
  messages: Message[];
  offersTools: boolean;
  /** It asks for the rest of an earlier reply. */
  continuesReply: boolean;
  /** The settings that the provider gets, whether they are the agent's or the target's. */
  settings: SentSettings;
  /** What the gateway changed in the agent's request, for the trial's notes. */
  notes: string[];
  upstream: UpstreamRequest;
  isUnrequested?(event: unknown): boolean;
}

/** The lowest output limit that every provider accepts. */
const PING_TOKENS = 16;

/** Headers that describe the agent's own connection, or could choose another account. */
const NOT_FORWARDED =
  /^(host|connection|keep-alive|te|trailer|upgrade|expect|transfer-encoding|content-.*|accept-encoding|cookie|proxy-.*|authorization|.*api-key|openai-(organization|project)|x-goog-user-project)$/;

/** Turns an agent's request into the provider's, if it is an inference call for a model that the trial may use. */
export async function readRequest(
  incoming: IncomingMessage,
  rules: RequestRules,
  takesAnyName = false,
): Promise<ModelRequest> {
  const { provider, name } = rules.route;
  const { pathname, searchParams } = new URL(incoming.url ?? '/', 'http://gateway');
  const protocolName = incoming.method === 'POST' ? protocolOfPath(pathname) : undefined;
  if (!protocolName)
    throw new RejectedRequest(404, `evalfarm serves only inference calls, not ${incoming.method} ${pathname}`);
  if (!provider.protocols.includes(protocolName)) {
    throw new RejectedRequest(400, `${provider.name} speaks ${provider.protocols.join(' and ')}, not ${protocolName}`);
  }
  const protocol = PROTOCOLS[protocolName];
  const { body, messages } = await readBody(incoming, protocol);
  const { request, stripped } = rules.hostedTools ? { request: body, stripped: [] } : stripHostedTools(body, protocol);
  const notes = stripped.map((tool) => `the provider's hosted ${tool.slice(0, 60)} was taken out of a call`);
  const offersTools = hasTools(request);

  const asked = modelOf(protocol, pathname, body).slice(0, 200);
  const named = [name, ...rules.model.sideModels].find((one) => asked === one || asked === `${provider.name}/${one}`);
  if (!named && !takesAnyName && !(rules.renamesModel && offersTools))
    throw new RejectedRequest(400, `this trial's model is "${name}", not "${asked}"`);
  if (!named) notes.push(`the agent asked for ${asked}, and got ${name}`);
  const model = named ?? name;

  const hasSettings = model === name && Object.keys(rules.model.settings).length > 0;
  const settings = hasSettings ? protocol.settings(rules.model.settings, request, provider) : {};
  const adjusted = withFields(request, { ...settings, model: 'model' in request ? model : undefined });
  const withUsage = protocol.requestUsage?.(adjusted);

  searchParams.delete('key');
  const call = { protocol: protocolName, model, headers: forwardedHeaders(incoming) };
  const ping = protocol.ping(model, 'ping');
  const smallest = withFields(ping, protocol.settings({ maxTokens: PING_TOKENS }, ping, provider));
  const upstream = {
    ...call,
    path: pathname,
    query: searchParams.toString(),
    body: JSON.stringify(withUsage?.request ?? adjusted),
    ping: { ...call, body: JSON.stringify(smallest) },
  };
  return {
    protocol,
    messages,
    offersTools,
    continuesReply: protocol.continuesReply?.(request) ?? false,
    settings: sentSettings(adjusted),
    notes,
    upstream,
    isUnrequested: withUsage?.isUnrequested,
  };
}

function forwardedHeaders({ headers }: IncomingMessage): Record<string, string> {
  const passed = Object.entries(headers).filter(([header]) => !NOT_FORWARDED.test(header));
  return {
    ...Object.fromEntries(passed.map(([header, value]) => [header, String(value)])),
    'content-type': 'application/json',
  };
}

async function readBody(
  incoming: IncomingMessage,
  protocol: Protocol,
): Promise<{ body: RequestBody; messages: Message[] }> {
  try {
    const bytes = await readCapped(incoming.iterator({ destroyOnReturn: false }), MAX.modelMessageBytes);
    const body = z.looseObject({}).parse(tryJson(bytes.toString()));
    return { body, messages: protocol.messages(body) };
  } catch (error) {
    if (error instanceof TooLarge)
      throw new RejectedRequest(413, `the request is over ${formatBytes(MAX.modelMessageBytes)}`);
    if (error instanceof z.ZodError) throw new RejectedRequest(400, `not a valid request: ${z.prettifyError(error)}`);
    throw error;
  }
}
