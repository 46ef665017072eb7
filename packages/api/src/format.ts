// Text formatting that the command line shares with the exports and the dashboard. It is not part of the public API.
export {
  AUDIT_QUESTIONS,
  describeTrust,
  errorSteps,
  formatRank,
  leaderboard,
  leaderboardNotes,
  markdownText,
  raceHeadline,
  targetId,
  targetLabel,
  testFaults,
  unfinished,
} from '@evalfarm/results';
