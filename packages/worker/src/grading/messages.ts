import type { MessagePort } from 'node:worker_threads';
import type { CheckContext, ExecOptions, ExecResult } from '@evalfarm/suites/authoring';

export interface CheckCode {
  /** Left out if the thread has kept the module. */
  text?: string;
  /** Set if the module holds no state, so that a thread may keep it for later trials. */
  keptAs?: string;
}

/** The first message to a check thread. The rest of that grading's messages go over `port`. */
export interface GradingRequest {
  port: MessagePort;
  code: CheckCode;
  test: string;
  stepIndex: number;
  data: unknown;
  outputs: Pick<CheckContext, 'stdout' | 'stderr' | 'exitCode' | 'answer' | 'trace' | 'referenceFiles'>;
}

export interface HttpMessage {
  headers: [string, string][];
  body: Uint8Array | undefined;
}

/** How a check reaches the grading container. */
export interface ContainerCalls {
  exec(command: string, options?: ExecOptions): Promise<ExecResult>;
  read(path: string): Promise<string>;
  write(path: string, text: string): Promise<void>;
  /** Returns an id to pass to `stop`. */
  start(command: string, options?: Pick<ExecOptions, 'env'>): Promise<string>;
  stop(id: string): Promise<ExecResult>;
  fetch(url: string, method: string, request: HttpMessage): Promise<HttpMessage & { status: number }>;
}

export interface CheckScore {
  /** The member's name, if the check is a group. */
  member?: string;
  score: number;
  reason: string | null;
  /** Set if `reason` had to be cut. */
  wholeReason?: string;
  output?: string;
  threw?: string;
  data?: Record<string, number>;
  /** For a check with a rubric: the text for the judge, which has yet to give the score. */
  toJudge?: string;
}

/** Those of the step's outputs that a check has looked at. */
export type SeenOutputs = Partial<Record<'stdout' | 'answer', string>>;

export type ToThread = { type: 'check'; name: string } | { type: 'reply'; id: number; value?: unknown; error?: string };

export type FromThread =
  | { type: 'started'; schedstat: string | undefined }
  | { type: 'call'; id: number; method: keyof ContainerCalls; args: unknown[] }
  | { type: 'scored'; scores: CheckScore[]; seen: SeenOutputs; leftTimers: boolean }
  | { type: 'broken'; message: string };
