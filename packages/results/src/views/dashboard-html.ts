import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { bundlePath } from '@evalfarm/shared';
import { html } from 'hono/html';
import firstRequests from './first-requests.js?raw';

const sourceOf = (script: string): string => `'sha256-${createHash('sha256').update(script).digest('base64')}'`;

/**
 * The dashboard as one HTML file. Its content security policy allows only the dashboard's own scripts, and no external
 * resources.
 * `embedded` holds views by their paths, for an exported page that has no server behind it.
 */
export function* dashboardHtml(title: string, embedded?: Iterable<[path: string, view: unknown]>): Generator<string> {
  const script = readFileSync(bundlePath('dashboard.js'), 'utf8').replace(/<(?=\/?script|!--)/gi, '\\x3C');
  const policy = [
    "default-src 'none'",
    `script-src ${(embedded ? [script] : [firstRequests, script]).map(sourceOf).join(' ')}`,
    "style-src 'unsafe-inline'",
    'img-src data:',
    `connect-src ${embedded ? "'none'" : "'self'"}`,
    "base-uri 'none'",
    "form-action 'none'",
  ];
  yield `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="content-security-policy" content="${policy.join('; ')}">
<link rel="icon" href="data:,">
${html`<title>${title}</title>`}${embedded ? '' : `\n<script>${firstRequests}</script>`}
<style>${readFileSync(bundlePath('dashboard.css'), 'utf8')}</style>
<div id="app"></div>
<noscript>This page needs JavaScript.</noscript>
`;
  for (const [path, view] of embedded ?? []) {
    const json = JSON.stringify(view).replaceAll('<', '\\u003c');
    yield `<script type="application/json" id="view:${encodeURIComponent(path)}">${json}</script>\n`;
  }
  yield `<script>${script}</script>\n</html>\n`;
}
