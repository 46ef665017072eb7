import type { Readable } from 'node:stream';
import type { ProtocolName } from '@evalfarm/shared';

/** A model call as its protocol writes it, before the provider's URL and credentials are added. */
export interface ModelCall {
  protocol: ProtocolName;
  /** The model's name at the provider. */
  model: string;
  /** The path that the agent requested. Without it, the call is unstreamed. */
  path?: string;
  query?: string;
  headers: Record<string, string>;
  body: string;
}

/** A call as the provider takes it, still without credentials. The names of the headers are in lower case. */
export interface HttpRequest {
  url: URL;
  headers: Record<string, string>;
  body: string;
}

export type ResponseHeaders = Record<string, string | string[] | undefined>;

export interface RawResponse {
  status: number;
  headers: ResponseHeaders;
  body: Readable;
}

/** Escapes a name for a path. Like the vendors' clients, it keeps the ":" and "@" that versions of models have. */
export function pathSegment(name: string): string {
  return encodeURIComponent(name).replaceAll('%3A', ':').replaceAll('%40', '@');
}

/** The end of a Gemini call's path, which says whether it streams. */
export function geminiMethod({ path }: ModelCall): string {
  return path?.endsWith(':streamGenerateContent') ? 'streamGenerateContent' : 'generateContent';
}
