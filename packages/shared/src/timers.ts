/** The long waits that tests may shorten. */
type Timer =
  | 'trialRetry'
  | 'gradingRetry'
  | 'lostJobGrace'
  | 'liveTrace'
  | 'workerJoin'
  | 'warmContainer'
  | 'pullRetry'
  | 'pullStall'
  | 'relayReply'
  | 'mcpServerStart'
  | 'agentPatience'
  | 'brokenReplyRetry';

const overrides = new URLSearchParams(process.env.EVALFARM_TEST_TIMERS);

/** `ms`, unless a test has set a shorter time, as in EVALFARM_TEST_TIMERS="trialRetry=100&gradingRetry=100". */
export function timerMs(name: Timer, ms: number): number {
  return Math.min(ms, Number(overrides.get(name)) || ms);
}
