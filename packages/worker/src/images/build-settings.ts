// The CA certificates and registry settings that a build gets, as an install script does.
import { readFileSync } from 'node:fs';
import { rootCertificates } from 'node:tls';
import { KiB, shellQuote } from '@evalfarm/shared';
import { CA_FILE, CA_VARIABLES, extraCaFile, SYSTEM_CA_FILE } from '../network/certificates.ts';
import { registrySettings } from '../network/registries.ts';

/** The classic builder can carry no more. */
const MAX_CERTIFICATE_CHARS = 240 * KiB;

export interface BuildSettings {
  /** Build arguments that every builder keeps out of the image. */
  proxies: Record<string, string>;
  /** Each RUN should start with this. Undefined if there is nothing to set. */
  script?: string;
}

export function buildSettings(): BuildSettings {
  const settings = Object.entries(registrySettings());
  const proxies = Object.fromEntries(settings.filter(([name]) => /_proxy$/i.test(name)));
  const variables = settings.filter(([name]) => !(name in proxies));
  const certificates = extraCertificates();
  if (!certificates && variables.length === 0) return { proxies };

  // The Dockerfile's own ENV and ARG win.
  const setDefault = (name: string, value: string): string =>
    `[ -n "\${${name}-}" ] || export ${name}=${shellQuote(value)}`;
  const writeCertificates = `{ cat ${SYSTEM_CA_FILE} || :; printf '\\n%s\\n' ${shellQuote(certificates)}; } >${CA_FILE}`;
  const lines = [
    ...(certificates
      ? [`if ${writeCertificates}; then`, ...CA_VARIABLES.map((name) => setDefault(name, CA_FILE)), 'fi']
      : []),
    ...variables.map(([name, value]) => setDefault(name, value)),
  ];
  return { proxies, script: lines.join('\n') };
}

function extraCertificates(): string {
  const file = extraCaFile();
  if (!file) return '';
  const all = readFileSync(file, 'utf8').match(/-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g) ?? [];
  // A file this large holds the public authorities too, which the image has.
  const bare = (pem: string): string => pem.replace(/\s/g, '');
  const publicOnes = new Set(rootCertificates.map(bare));
  const choices = [all, all.filter((pem) => !publicOnes.has(bare(pem)))].map((list) => list.join('\n'));
  const fitting = choices.find(({ length }) => length <= MAX_CERTIFICATE_CHARS);
  if (fitting !== undefined) return fitting;
  throw new Error(`a build takes at most 240 KiB of private certificates, and NODE_EXTRA_CA_CERTS (${file}) has more`);
}
