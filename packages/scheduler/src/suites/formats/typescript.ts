import { basename, dirname, resolve } from 'node:path';
import { parseInput } from '@evalfarm/shared';
import { compileTest, type LoadedTest } from '../compile.ts';
import { bundleModule, defaultExport } from '../module.ts';
import { suiteSchema } from '../schema.ts';
import { type Format, parseTest, placeOf } from './format.ts';

const FOLDER_FILE = 'eval.ts';

export const typescript: Format = {
  reads: (file) => /\.m?[jt]s$/.test(file),
  isFound: (name) => /\.eval\.m?[jt]s$/.test(name),
  folderFile: FOLDER_FILE,

  async load(file, blobs) {
    const bundle = await bundleModule(file);
    const exported = (await defaultExport(bundle, file)) as object;
    const folder = basename(file) === FOLDER_FILE ? dirname(file) : undefined;
    const source = { file, folder, code: blobs.addText(bundle) };

    if (folder && !('tests' in exported)) {
      const test = parseTest({ name: basename(resolve(folder)), ...exported }, file);
      return [await compileTest(test, { ...source, suite: basename(resolve(folder, '..')), place: file }, blobs)];
    }
    const suite = parseInput(suiteSchema, exported, file);
    const tests: LoadedTest[] = [];
    for (const [index, test] of suite.tests.entries()) {
      const place = placeOf(file, test, index);
      tests.push(await compileTest(parseTest(test, place), { ...source, suite: suite.name, place }, blobs));
    }
    return tests;
  },
};
