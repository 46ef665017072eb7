// Text formatting that the command line shares with the exports and the dashboard. It is not part of the public API.
export {
  AUDIT_QUESTIONS,
  type CommandFor,
  describeTrust,
  errorSteps,
  finishStep,
  formatRank,
  leaderboard,
  leaderboardNotes,
  markdownText,
  type NextStep,
  raceHeadline,
  TEST_QUESTIONS,
  targetId,
  targetLabel,
  testFaults,
} from '@evalfarm/results';
