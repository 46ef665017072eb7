import type { IncomingMessage } from 'node:http';
import { Fault, hashOf } from '@evalfarm/shared';
import type { Reply } from '../protocols/protocol.ts';
import type { Waiting } from './forward.ts';
import type { CallOutcome } from './prompt-state.ts';
import type { ModelRequest } from './request.ts';

export function carriesKey({ headers, url = '' }: IncomingMessage, key: string): boolean {
  return [headers.authorization, headers['x-api-key'], headers['x-goog-api-key'], url].some((text) =>
    text?.includes(key),
  );
}

/** What the gateway learns about one call while it serves it. */
export interface CallProgress {
  startedAt: number;
  waiting: Waiting;
  request?: ModelRequest;
  reply?: Reply;
  failure?: CallOutcome['failure'];
  /** The caller hung up before any of the response was sent. */
  hasLeft?: boolean;
}

export function outcomeOf({ startedAt, waiting, request, reply, failure, hasLeft }: CallProgress): CallOutcome {
  return {
    question: request && hashOf(JSON.stringify(request.messages)),
    failure: failure ?? (hasLeft || !reply ? 'abandoned' : failureIn(reply)),
    durationMs: performance.now() - startedAt,
    wasHeldBack: waiting.reason !== undefined,
  };
}

/** The work can cause a refusal. Any other reply with nothing in it is the judge's own failure. */
function failureIn({ text, toolCalls, stopReason }: Reply): CallOutcome['failure'] {
  if (text.trim() || toolCalls.length > 0) return undefined;
  const message = `a reply had no text, and ended with ${stopReason}`;
  return stopReason === 'refusal' ? { kind: 'refused', message } : new Fault('provider', message, true);
}
