import { data } from './data.ts';
import type { Format } from './format.ts';
import { harbor } from './harbor.ts';
import { typescript } from './typescript.ts';

export const FORMATS: Format[] = [typescript, data, harbor];
