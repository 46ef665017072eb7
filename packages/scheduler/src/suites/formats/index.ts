import type { Format } from './format.ts';
import { typescript } from './typescript.ts';

export const FORMATS: Format[] = [typescript];
