/** The long waits that tests may shorten. */
type Timer =
  | 'trialRetry'
  | 'gradingRetry'
  | 'lostJobGrace'
  | 'liveTrace'
  | 'workerJoin'
  | 'warmContainer'
  | 'notifyRetry'
  | 'pullRetry'
  | 'pullStall'
  | 'relayReply'
  | 'mcpServerStart'
  | 'agentPatience'
  | 'brokenReplyRetry';

const overrides = new URLSearchParams(process.env.EVALFARM_TEST_TIMERS);

const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

/** `ms`, unless a test has set a shorter time or `never`, as in EVALFARM_TEST_TIMERS="trialRetry=100&liveTrace=never". */
export function timerMs(name: Timer, ms: number): number {
  if (overrides.get(name) === 'never') return LONGEST_TIMEOUT_MS;
  return Math.min(ms, Number(overrides.get(name)) || ms);
}
