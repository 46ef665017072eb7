import { existsSync, readFileSync } from 'node:fs';
import type { Sandbox } from '../sandbox/sandbox.ts';

/** /dev/shm is in memory, so the file stays out of images and snapshots. */
export const CA_FILE = '/dev/shm/ca.pem';
export const CA_VARIABLES = [
  'NODE_EXTRA_CA_CERTS',
  'PIP_CERT',
  'SSL_CERT_FILE',
  'CURL_CA_BUNDLE',
  'GIT_SSL_CAINFO',
  'REQUESTS_CA_BUNDLE',
];
export const SYSTEM_CA_FILE = '/etc/ssl/certs/ca-certificates.crt';

/** Node only warns of a file that does not exist, so a stale setting must not stop a build either. */
export function extraCaFile(): string | undefined {
  const file = process.env.NODE_EXTRA_CA_CERTS;
  return file && existsSync(file) ? file : undefined;
}

/**
 * Copies the worker's extra CA certificates into the container, whose programs need them on a network that inspects
 * TLS.
 */
export async function copyCaCertificates(sandbox: Sandbox): Promise<void> {
  const extra = extraCaFile();
  if (!extra) return;
  const system = await sandbox.read(SYSTEM_CA_FILE).catch(() => '');
  await sandbox.write(CA_FILE, `${system}\n${readFileSync(extra, 'utf8')}`);
  for (const name of CA_VARIABLES) sandbox.env[name] = CA_FILE;
}
