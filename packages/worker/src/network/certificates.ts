import { readFileSync } from 'node:fs';
import type { Sandbox } from '../sandbox/sandbox.ts';

/** In memory, so that it stays out of images and snapshots. */
const CA_FILE = '/dev/shm/ca.pem';
const CA_VARIABLES = [
  'NODE_EXTRA_CA_CERTS',
  'PIP_CERT',
  'SSL_CERT_FILE',
  'CURL_CA_BUNDLE',
  'GIT_SSL_CAINFO',
  'REQUESTS_CA_BUNDLE',
];
const SYSTEM_CA_FILE = '/etc/ssl/certs/ca-certificates.crt';

/** On a network that inspects TLS, a container's programs need the certificates that this worker was given. */
export async function lendCertificates(sandbox: Sandbox): Promise<void> {
  const extra = process.env.NODE_EXTRA_CA_CERTS;
  if (!extra) return;
  const own = await sandbox.read(SYSTEM_CA_FILE).catch(() => '');
  await sandbox.write(CA_FILE, `${own}\n${readFileSync(extra, 'utf8')}`);
  for (const name of CA_VARIABLES) sandbox.env[name] = CA_FILE;
}
