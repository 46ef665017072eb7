import type { BlobHash, BlobSet } from '@evalfarm/shared';
import * as z from 'zod';
import type { GeneratedCheck } from '../authoring/generated/check.ts';
import { bundleModule, bundleTogether, defaultExport } from '../module.ts';
import { rubricInput } from '../rubric-schema.ts';
import { testSchema, weight } from '../schema.ts';
import { type Format, type ListedTest, listNativeSuite, textBlob } from './format.ts';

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
        usesReference: z.boolean().optional(),
      },
      { error: ({ code }) => (code === 'invalid_type' ? 'expected a function, or { weight, check }' : undefined) },
    )
    .refine(
      (given) => ['check', 'group', 'rubric'].filter((kind) => kind in given).length === 1,
      'needs "check" or "group", and not both, or else "rubric"',
    )
    .refine((given) => 'rubric' in given || !('text' in given), '"text" needs a "rubric"')
    .transform((given) => ({ usesReference: (given.check as Partial<GeneratedCheck>)?.usesReference, ...given })),
);

const schema = testSchema(check);

export const typescript: Format = {
  file: /\.m?[jt]s$/,
  discoveredFile: /\.eval\.m?[jt]s$/,
  folderFile: /^eval\.ts$/,

  list: listBundled,

  async prepare(files) {
    const exportOf = files.length > 1 ? await bundleTogether(files) : undefined;
    return async function* (file) {
      const written = exportOf?.(file);
      yield* written ? listNativeSuite(written, schema, { file, code: bundleOnUse(file) }) : listBundled(file);
    };
  },
};

async function* listBundled(file: string): AsyncIterable<ListedTest> {
  const bundle = await bundleModule(file);
  yield* listNativeSuite(await defaultExport(bundle, file), schema, { file, code: await checksBlob(bundle) });
}

/** The bundle's hash is part of its tests' definitions, which marking a mutant must not change. */
async function checksBlob(bundle: string): Promise<(blobs: BlobSet) => BlobHash> {
  if (!bundle.includes('equivalentMutants')) return textBlob(() => bundle);
  const { stripMarks } = await import('../mutation/strip-marks.ts');
  return textBlob(() => stripMarks(bundle));
}

/** A file's tests are compiled one after another, so only the latest file's bundle is kept. */
let latest: { owner: object; add: (blobs: BlobSet) => BlobHash } | undefined;

function bundleOnUse(file: string): (blobs: BlobSet) => Promise<BlobHash> {
  const owner = {};
  return async (blobs) => {
    if (latest?.owner !== owner) latest = { owner, add: await checksBlob(await bundleModule(file)) };
    return latest.add(blobs);
  };
}
