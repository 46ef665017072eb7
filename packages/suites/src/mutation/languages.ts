import type { Language } from './change.ts';
import { javascript } from './javascript.ts';
import { python } from './python.ts';

const LANGUAGES: { file: RegExp; interpreter?: RegExp; language: Language }[] = [
  { file: /\.py$/, interpreter: /^#!.*\bpython/, language: python },
  { file: /\.([cm]?js|jsx)$/, interpreter: /^#!.*\bnode\b/, language: javascript(['jsx']) },
  { file: /(?<!\.d)\.[cm]?ts$/, language: javascript(['typescript', 'decorators']) },
  { file: /\.tsx$/, language: javascript(['typescript', 'decorators', 'jsx']) },
];

export function languageOf(path: string, source: string): Language | undefined {
  const found =
    LANGUAGES.find(({ file }) => file.test(path)) ?? LANGUAGES.find(({ interpreter }) => interpreter?.test(source));
  return found?.language;
}
