import { readFile } from 'node:fs/promises';
import { basename, dirname, extname, relative, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { bundlePath, messageOf, UserError } from '@evalfarm/shared';
import { type BuildFailure, type BuildOptions, build, type Plugin, transform } from 'esbuild';

/** The bundle is loaded from memory, so each file's import.meta is replaced with that file's original location. */
const keepImportMeta: Plugin = {
  name: 'import-meta',
  setup(bundler) {
    bundler.onLoad({ filter: /\.m?[jt]s$/ }, async ({ path }) => {
      const source = await readFile(path, 'utf8');
      if (!source.includes('import.meta')) return undefined;
      const places = { url: pathToFileURL(path).href, dirname: dirname(path), filename: path };
      const define = Object.fromEntries(
        Object.entries(places).map(([key, value]) => [`import.meta.${key}`, JSON.stringify(value)]),
      );
      const loader = extname(path).endsWith('ts') ? 'ts' : 'js';
      return { contents: (await transform(source, { loader, define, sourcefile: path })).code };
    });
  },
};

/** Leaves the XML parser out of a suite that does not call junit(). A suite's code is part of its tests' hashes. */
const dropUnusedJunit: Plugin = {
  name: 'unused-junit',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/junit\.js$/ }, ({ importer }) =>
      importer === bundlePath('authoring.js') ? { path: bundlePath('junit.js'), sideEffects: false } : undefined,
    );
  },
};

const BUNDLING = {
  bundle: true,
  write: false,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  logLevel: 'silent',
  // This drops esbuild's comments with each file's path, so a suite has the same hash in any folder.
  minifyWhitespace: true,
  banner: { js: "const require = process.getBuiltinModule('node:module').createRequire('/');" },
} satisfies BuildOptions;

/**
 * Bundles many suites for this process alone, to read their tests. They import evalfarm's helpers instead of each
 * holding a copy, which takes a tenth of the time. Gives nothing if any of them has an error.
 */
export async function bundleThinly(files: string[]): Promise<Map<string, string>> {
  const helpers = pathToFileURL(bundlePath('authoring.js')).href;
  const bundleAll = async (plugins: Plugin[]): Promise<Map<string, string>> => {
    const { outputFiles } = await build({
      ...BUNDLING,
      entryPoints: files.map((file, index) => ({ in: resolve(file), out: String(index) })),
      outdir: 'unwritten',
      alias: { evalfarm: helpers },
      external: [helpers],
      plugins,
    });
    const byName = new Map(outputFiles.map(({ path, text }) => [basename(path), text]));
    return new Map(files.map((file, index) => [file, byName.get(`${index}.js`) ?? '']));
  };
  try {
    // The plugin makes esbuild call this process for every file, so it is used only where it is needed.
    const bundles = await bundleAll([]);
    return [...bundles.values()].some((code) => code.includes('import.meta'))
      ? await bundleAll([keepImportMeta])
      : bundles;
  } catch {
    return new Map();
  }
}

/** Bundles a suite into one ES module, which a worker can run with no checkout and nothing installed. */
export async function bundleModule(file: string): Promise<string> {
  const absWorkingDir = dirname(resolve(file));
  try {
    const { outputFiles, warnings } = await build({
      absWorkingDir,
      entryPoints: [resolve(file)],
      ...BUNDLING,
      alias: { evalfarm: bundlePath('authoring.js') },
      plugins: [keepImportMeta, dropUnusedJunit],
    });
    // JavaScript would quietly drop the first of two checks or files with one name.
    const errors = warnings.filter(({ id }) => id === 'duplicate-object-key');
    if (errors.length > 0) throw Object.assign(new Error(), { errors });
    return outputFiles[0]?.text ?? '';
  } catch (error) {
    const [first] = (error as BuildFailure).errors ?? [];
    if (!first) throw error;
    const at = first.location;
    if (!at) throw new UserError(`${file}: ${first.text}`);
    throw new UserError(
      `${relative('', resolve(absWorkingDir, at.file))}:${at.line}:${at.column + 1}: ${first.text}\n  ${at.lineText.trim().slice(0, 200)}`,
    );
  }
}

export async function defaultExport(code: string, file: string): Promise<object> {
  const module = await import(
    /* @vite-ignore */ `data:text/javascript;base64,${Buffer.from(code).toString('base64')}`
  ).catch((error) => {
    throw new UserError(
      `${file} threw while loading: ${messageOf(error).replace(/data:text\/javascript[^\s'"]*/g, file)}`,
    );
  });
  if (typeof module.default === 'object' && module.default) return module.default;
  throw new UserError(`${file} has no suite as its default export. Write: export default { name, tests: [...] }`);
}
