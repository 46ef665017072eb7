export { Throttle } from '../rate-limits/throttle.ts';
export { AgentClock } from './agent-clock.ts';
export { createModelAccess, type ModelAccess, type ModelAccessOptions } from './model-access.ts';
export { type CallFailure, type CallOutcome, GIVE_UP_MS, type StopCause } from './prompt-state.ts';
export { providerHttpClient } from './provider-call.ts';
export { retryAfterMs } from './provider-errors.ts';
export { respondersOf } from './responders.ts';
export { RunState } from './run-state.ts';
