import { dataFiles } from './data-files.ts';
import type { Format } from './format.ts';
import { harbor } from './harbor/load.ts';
import { parquet } from './parquet.ts';
import { typescript } from './typescript.ts';

export const FORMATS: Format[] = [typescript, dataFiles, parquet, harbor];
