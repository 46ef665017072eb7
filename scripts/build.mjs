// Bundles the packages into packages/cli/dist, along with any programs given as arguments.
import { readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { build as buildForBrowsers } from 'vite';

const root = fileURLToPath(new URL('..', import.meta.url));
const outdir = `${root}packages/cli/dist`;

// As in Vite, importing a file with "?raw" gives its text.
const rawText = {
  name: 'raw-text',
  setup(bundler) {
    bundler.onLoad({ filter: /./ }, ({ path, suffix }) =>
      suffix === '?raw' ? { contents: readFileSync(path), loader: 'text' } : undefined,
    );
  },
};
// dockerode loads SSH and gRPC at once, which takes longer than all the rest of it. Each module is one function.
const onFirstCall = {
  name: 'on-first-call',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/(ssh|session)$/ }, ({ path, importer, resolveDir }) =>
      /docker(ode|-modem)\/lib/.test(importer)
        ? { path: join(resolveDir, `${path}.js`), namespace: 'late' }
        : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'late' }, ({ path }) => ({
      contents: `module.exports = (...args) => require(${JSON.stringify(path)})(...args);`,
      resolveDir: root,
    }));
  },
};
// The XML parser has a file of its own, so that a suite that does not call junit() can be bundled without it.
const junitApart = {
  name: 'junit-apart',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/junit\.ts$/ }, () => ({ path: './junit.js', external: true }));
  },
};
// Leaves out each file of `shared` of which nothing is used, with all that it imports.
const onlyWhatIsUsed = {
  name: 'only-what-is-used',
  setup(bundler) {
    bundler.onResolve({ filter: /\.ts$/ }, ({ path, importer, resolveDir }) =>
      importer.endsWith('shared/src/index.ts') ? { path: join(resolveDir, path), sideEffects: false } : undefined,
    );
  },
};
const WITH_REQUIRE = { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" };
// The worker talks to BuildKit by itself, so dockerode never asks for these.
const ONLY_FOR_BUILDKIT = ['@grpc/grpc-js', '@grpc/proto-loader'];
const common = {
  absWorkingDir: root,
  outdir,
  bundle: true,
  platform: 'node',
  target: 'node20',
  logLevel: 'warning',
  plugins: [onFirstCall, rawText],
};
// There is less to read at each start. Names stay, for the sake of stack traces.
const compact = { minifyWhitespace: true, lineLimit: 200 };

rmSync(outdir, { recursive: true, force: true });
await Promise.all([
  buildForBrowsers({ root: `${root}packages/dashboard`, build: { outDir: outdir } }),
  build({
    ...common,
    ...compact,
    format: 'esm',
    splitting: true,
    entryPoints: {
      main: 'packages/cli/src/main.ts',
      api: 'packages/api/src/index.ts',
      action: 'packages/cli/src/action/main.ts',
      'local-farm': 'packages/api/src/local-farm/process.ts',
      'check-thread': 'packages/worker/src/grading/thread.ts',
      'index-thread': 'packages/results/src/search/index-thread.ts',
      ...Object.fromEntries(process.argv.slice(2).map((path) => [basename(path, '.ts'), path])),
    },
    // These load native code, or other files, from their own folders.
    external: ['better-sqlite3', 'esbuild', 'ssh2', 'msgpackr-extract', 'playwright-core', ...ONLY_FOR_BUILDKIT],
    // Without its PostgreSQL backend, which is a third of it.
    alias: { bullmq: 'bullmq/dist/esm/classes/index.js' },
    banner: WITH_REQUIRE,
  }),
  // The dashboard's first page waits for this to load. By itself it needs none of the shared chunks, such as Redis's client.
  build({
    ...common,
    ...compact,
    format: 'esm',
    plugins: [...common.plugins, onlyWhatIsUsed],
    entryPoints: { 'view-thread': 'packages/results/src/views/thread.ts' },
    external: ['better-sqlite3'],
    banner: WITH_REQUIRE,
  }),
  // What travels to workers with a suite, and so must stand alone.
  build({
    ...common,
    format: 'esm',
    plugins: [...common.plugins, junitApart],
    entryPoints: {
      authoring: 'packages/suites/src/authoring/index.ts',
      junit: 'packages/suites/src/authoring/junit.ts',
    },
  }),
  // Its hash is part of a test's definition. Without the comments that name each file, moving one does not change it.
  build({
    ...common,
    minifyWhitespace: true,
    format: 'esm',
    entryPoints: {
      'format-checks': 'packages/suites/src/formats/checks-bundle.ts',
      'junit-checks': 'packages/suites/src/formats/declared/junit-bundle.ts',
      'generated-checks': 'packages/suites/src/formats/declared/generated-bundle.ts',
      'swebench-checks': 'packages/suites/src/formats/swebench/checks.ts',
    },
  }),
  // What runs in containers, where CommonJS starts sooner.
  build({
    ...common,
    ...compact,
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
    entryPoints: {
      relay: 'packages/worker/src/guest/relay/main.ts',
      bridge: 'packages/worker/src/guest/bridge.ts',
      'http-bridge': 'packages/worker/src/guest/http-bridge.ts',
    },
  }),
]);
