import type { MockError, MockReply, MockRequest, MockToolCall, MockUsage } from './script.ts';

/** A script's reply with its ids and defaults filled in. */
export interface ScriptedReply
  extends Pick<MockReply, 'cutShort' | 'finishReason' | 'nativeFinishReason' | 'refusal' | 'blockReason'> {
  id: string;
  text: string;
  toolCalls: (MockToolCall & { id: string })[];
  /** The text is empty if it is redacted. */
  reasoning?: { text: string; signature: string; isRedacted: boolean };
  usage: MockUsage | undefined;
}

export type ScriptedError = MockError & { message: string };

export type ServerEvent = { event?: string; data: object | string } | { comment: string };

interface ScriptedStream {
  /** What the provider sends before the model has written anything. */
  opening: ServerEvent[];
  output: ServerEvent[];
  ending: ServerEvent[];
}

/** How the mock provider writes one protocol. */
export interface Encoder {
  whole(reply: ScriptedReply, request: MockRequest): object;
  stream(reply: ScriptedReply, request: MockRequest): ScriptedStream;
  keepAlive(request: MockRequest): ServerEvent;
  error(error: ScriptedError, request: MockRequest): object;
  /** The events that end a stream with this error. */
  streamError(error: ScriptedError, reply: ScriptedReply, request: MockRequest): ServerEvent[];
  /** The field that numbers a stream's events, if they are numbered. */
  sequenceField?: string;
  rateLimitHeaders(limits: NonNullable<MockReply['rateLimits']>): Record<string, string>;
}

/** An event that has its type both as its name and in its data. */
export function eventOf(type: string, fields: object = {}): ServerEvent {
  return { event: type, data: { type, ...fields } };
}

/** Splits text in the middle, since real streams split it anywhere. */
export function splitInTwo(text: string): string[] {
  const characters = [...text];
  const half = Math.ceil(characters.length / 2);
  return [characters.slice(0, half).join(''), characters.slice(half).join('')].filter(Boolean);
}

export function jsonText(value: object | string): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}
