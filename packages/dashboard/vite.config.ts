import { defineConfig } from 'vite';

// One script and one style sheet, which the scheduler puts into a single page.
export default defineConfig({
  logLevel: 'error',
  define: { 'process.env.NODE_ENV': '"production"' },
  build: {
    emptyOutDir: false,
    lib: {
      entry: 'src/main.tsx',
      formats: ['iife'],
      name: 'dashboard',
      fileName: () => 'dashboard.js',
      cssFileName: 'dashboard',
    },
  },
});
