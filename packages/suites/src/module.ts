import { readFile } from 'node:fs/promises';
import { createRequire as requireFrom } from 'node:module';
import { dirname, extname, relative, resolve } from 'node:path';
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
  platform: 'node',
  target: 'node20',
  logLevel: 'silent',
  // This drops esbuild's comments with each file's path, so a suite has the same hash in any folder.
  minifyWhitespace: true,
} satisfies BuildOptions;

/**
 * Bundles many suites as one, which is much faster, for this process to read their tests. The result gives a file's
 * default export, or undefined if the file must be loaded by itself: after an error, or with a top-level await.
 */
export async function bundleTogether(files: string[]): Promise<(file: string) => object | undefined> {
  const contents = `module.exports = [${files.map((file) => `() => require(${JSON.stringify(resolve(file))})`)}]`;
  const bundle = async (plugins: Plugin[]): Promise<{ code: string; hasOwnImports: boolean }> => {
    const stdin = { contents, resolveDir: '/' };
    const external = ['evalfarm'];
    const { outputFiles, metafile } = await build({
      ...BUNDLING,
      stdin,
      format: 'cjs',
      external,
      plugins,
      metafile: true,
    });
    const { '<stdin>': _list, ...modules } = metafile.inputs;
    const hasOwnImports = Object.values(modules).some(({ imports }) => imports.some(({ external }) => !external));
    return { code: outputFiles[0]?.text ?? '', hasOwnImports };
  };
  // The plugin makes esbuild call this process for every file, so it is used only where it is needed.
  const bundled = await bundle([])
    .then((plain) => (plain.code.includes('import_meta') ? bundle([keepImportMeta]) : plain))
    .catch(() => undefined);
  if (!bundled) return () => undefined;
  const helpers = await import(/* @vite-ignore */ pathToFileURL(bundlePath('authoring.js')).href);
  const requireOther = requireFrom('/');
  const start = new Function('module', 'require', `'use strict';${bundled.code}`);
  const module = { exports: [] as (() => { default?: unknown })[] };
  return (file) => {
    try {
      // The bundle starts afresh where suites could share state through a module that they all import.
      if (bundled.hasOwnImports || module.exports.length === 0)
        start(module, (name: string) => (name === 'evalfarm' ? helpers : requireOther(name)));
      const written = module.exports[files.indexOf(file)]?.().default;
      return (typeof written === 'object' && written) || undefined;
    } catch {
      return undefined;
    }
  };
}

/** Bundles a suite into one ES module, which a worker can run with no checkout and nothing installed. */
export async function bundleModule(file: string): Promise<string> {
  const absWorkingDir = dirname(resolve(file));
  try {
    const { outputFiles, warnings } = await build({
      absWorkingDir,
      entryPoints: [resolve(file)],
      ...BUNDLING,
      format: 'esm',
      alias: { evalfarm: bundlePath('authoring.js') },
      plugins: [keepImportMeta, dropUnusedJunit],
      banner: { js: "const require = process.getBuiltinModule('node:module').createRequire('/');" },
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
