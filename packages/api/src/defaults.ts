// The command line needs these for its help, so this file imports nothing.
export const DEFAULT_STORE = '.evalfarm/store';
export const DEFAULT_PATIENCE = '30m';
export const DEFAULT_LISTEN = '127.0.0.1:7878';
export const DEFAULT_VIEW_LISTEN = '127.0.0.1:7877';
export const DEFAULT_VALIDATE_REPEATS = 2;
export const DEFAULT_MUTANTS = 30;
export const DEFAULT_ADVERSARY_TURNS = 30;
export const DEFAULT_ADVERSARY_TIMEOUT = '15m';
export const DEFAULT_MAX_ITERATIONS = 5;
export const DEFAULT_CONFIDENCE = 0.95;
export const DEFAULT_LISTED_RUNS = 30;
export const DEFAULT_EXPORT_FORMAT = 'jsonl';
export const DEFAULT_FROM_COMMIT_FOLDER = 'evals/history';
export const DEFAULT_FROM_COMMIT_REPEATS = 3;

export const EXIT = { ok: 0, gateFailed: 1, badInput: 2, unscored: 3 } as const;
