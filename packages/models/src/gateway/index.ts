export { RunState } from '../rate-limits/run-state.ts';
export { Throttle } from '../rate-limits/throttle.ts';
export { AgentClock } from './agent-clock.ts';
export { createModelAccess, type ModelAccess, type ModelAccessOptions } from './model-access.ts';
export type { CallFailure, CallOutcome, StopCause } from './prompt-state.ts';
export { GIVE_UP_MS } from './prompt-state.ts';
export { providerHttpClient } from './provider-call.ts';
export { retryAfterMs } from './provider-errors.ts';
export { respondersOf } from './responders.ts';
