import type { Message, StopReason, ToolCall, Usage } from '@evalfarm/shared';
import { z } from 'zod';

export type RequestBody = Record<string, unknown>;

export interface Reply {
  text: string;
  reasoning?: string;
  toolCalls: ToolCall[];
  /** Absent when the reply broke off. */
  stopReason?: StopReason;
  usage?: Usage;
}

/** How to read and forward one wire protocol. */
export interface Protocol {
  /** Matches the end of the path, since clients disagree on whether a base URL includes the version. */
  path: RegExp;
  url(baseUrl: string): string;
  authorize(key: string): Record<string, string>;
  /** The whole conversation of a request. Throws if the request is not of this protocol. */
  messages(request: RequestBody): Message[];
  /** Where a stream carries usage only on demand: what to add to the request, and the events that this adds. */
  demandUsage?(request: RequestBody): { request: RequestBody; isExtra(event: unknown): boolean } | undefined;
  assemble(events: unknown[]): unknown;
  reply(body: unknown): Reply;
}

export const count = z
  .number()
  .nonnegative()
  .nullish()
  .transform((tokens) => tokens ?? 0);

/** Text, or a list of parts of which those without text are named by their type. */
export const contentText = z
  .union([z.string(), z.array(z.looseObject({ type: z.string().optional(), text: z.string().nullish() }))])
  .nullish()
  .transform((content) =>
    Array.isArray(content) ? content.map(({ type, text }) => text ?? `[${type}]`).join('\n') : (content ?? ''),
  );
