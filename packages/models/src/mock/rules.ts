import type { Prompt } from './prompt-cache.ts';
import type { MockError, MockModel, MockRequest } from './script.ts';
import type { SentReplies } from './sent-replies.ts';

/** The error that a real provider would answer a request with. Its status is 400 unless given. */
export class Rejection extends Error {
  constructor(
    message: string,
    readonly details: Partial<Omit<MockError, 'message'>> = {},
  ) {
    super(message);
  }
}

/** What the mock provider demands of one protocol's requests. */
export interface Rules {
  wrongKey(request: MockRequest, key: string): Rejection;
  unknownModel(request: MockRequest): Rejection;
  /** Throws if the request does not have the protocol's shape. The methods below rely on that shape. */
  assertShape(request: MockRequest, acceptsUnknown: boolean): void;
  /** Throws if the request's fields contradict each other, or a tool or the reply's format has a bad schema. */
  assertSettings(request: MockRequest): void;
  /** Throws if a message is empty or out of place, or differs from what the mock sent. */
  assertConversation(request: MockRequest, sent: SentReplies): void;
  /** Throws if the request has a setting that this model does not take. */
  assertModelAccepts(request: MockRequest, model: MockModel): void;
  assertPromptFits(request: MockRequest, promptTokens: number, contextTokens: number): void;
  promptOf(request: MockRequest): Prompt;
}

/** The first value that the list has twice. */
export function firstRepeated<T>(list: T[]): T | undefined {
  const seen = new Set<T>();
  return list.find((value) => seen.has(value) || !seen.add(value));
}
