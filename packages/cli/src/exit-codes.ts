export const EXIT = { ok: 0, gateFailed: 1, badInput: 2, unscored: 3 } as const;
