import * as z from 'zod';
import { bundleModule, defaultExport } from '../module.ts';
import { rubricInput } from '../rubric-schema.ts';
import { testSchema, weight } from '../schema.ts';
import { type Format, listNativeSuite, textBlob } from './format.ts';

const checkFunction = z.custom((value) => typeof value === 'function', 'expected a function');

const check = z.preprocess(
  (value) => (typeof value === 'function' ? { check: value } : value),
  z
    .strictObject(
      {
        weight,
        check: checkFunction.optional(),
        group: checkFunction.optional(),
        rubric: rubricInput.optional(),
        text: checkFunction.optional(),
        needs: z.array(z.string()).optional(),
      },
      { error: ({ code }) => (code === 'invalid_type' ? 'expected a function, or { weight, check }' : undefined) },
    )
    .refine(
      (given) => ['check', 'group', 'rubric'].filter((kind) => kind in given).length === 1,
      'needs "check" or "group", and not both, or else "rubric"',
    )
    .refine((given) => 'rubric' in given || !('text' in given), '"text" needs a "rubric"'),
);

const schema = testSchema(check);

export const typescript: Format = {
  file: /\.m?[jt]s$/,
  discoveredFile: /\.eval\.m?[jt]s$/,
  folderFile: /^eval\.ts$/,

  async *list(file) {
    const bundle = await bundleModule(file);
    yield* listNativeSuite(await defaultExport(bundle, file), schema, { file, code: textBlob(() => bundle) });
  },
};
