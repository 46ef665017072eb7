// Gives a build the CA certificates and registry settings that an install script gets.
//
// A build cannot mount a file, and the value of an ARG ends up in the image's history. Only the proxy arguments reach
// every RUN and leave no trace. So a script travels in ftp_proxy, and each RUN starts by evaluating it.
import { readFileSync } from 'node:fs';
import { rootCertificates } from 'node:tls';
import { KiB, shellQuote } from '@evalfarm/shared';
import { CA_FILE, CA_VARIABLES, extraCaFile, SYSTEM_CA_FILE } from '../network/certificates.ts';
import { registrySettings } from '../network/registries.ts';
import { prefixShellCommands } from './dockerfile.ts';

/** Its stderr is dropped, since a shell that traces commands would print a registry's password. */
export const RUN_PREFIX = '{ eval "$ftp_proxy"; } 2>/dev/null;';
/** Linux allows 128 KiB in one variable. The certificates are split over ftp_proxy and FTP_PROXY. */
const MAX_HALF_CHARS = 120 * KiB;

/** Returns the Dockerfile to build, and its further arguments. */
export function withBuildSettings(dockerfile: string): { dockerfile: string; args: Record<string, string> } {
  const settings = Object.entries(registrySettings());
  const proxies = Object.fromEntries(settings.filter(([name]) => /_proxy$/i.test(name)));
  const variables = settings.filter(([name]) => !(name in proxies));
  const certificates = extraCertificates();
  if ((!certificates && variables.length === 0) || /ftp_proxy/i.test(dockerfile)) return { dockerfile, args: proxies };

  // The Dockerfile's own ENV and ARG win.
  const setDefault = (name: string, value: string): string =>
    `[ -n "\${${name}-}" ] || export ${name}=${shellQuote(value)}`;
  const writeCertificates = `{ cat ${SYSTEM_CA_FILE} || :; printf '\\n%s%s\\n' ${shellQuote(certificates.slice(0, MAX_HALF_CHARS))} "\${FTP_PROXY-}"; } >${CA_FILE}`;
  const script = [
    ...(certificates
      ? [`if ${writeCertificates}; then`, ...CA_VARIABLES.map((name) => setDefault(name, CA_FILE)), 'fi']
      : []),
    ...variables.map(([name, value]) => setDefault(name, value)),
    'unset ftp_proxy FTP_PROXY',
  ];
  return {
    dockerfile: prefixShellCommands(dockerfile, RUN_PREFIX),
    args: { ...proxies, ftp_proxy: script.join('\n'), FTP_PROXY: certificates.slice(MAX_HALF_CHARS) },
  };
}

function extraCertificates(): string {
  const file = extraCaFile();
  if (!file) return '';
  const all = readFileSync(file, 'utf8').match(/-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g) ?? [];
  // A file this large holds the public authorities too, which the image has.
  const bare = (pem: string): string => pem.replace(/\s/g, '');
  const publicOnes = new Set(rootCertificates.map(bare));
  const choices = [all, all.filter((pem) => !publicOnes.has(bare(pem)))].map((list) => list.join('\n'));
  const fitting = choices.find(({ length }) => length <= 2 * MAX_HALF_CHARS);
  if (fitting !== undefined) return fitting;
  throw new Error(`a build takes at most 240 KiB of private certificates, and NODE_EXTRA_CA_CERTS (${file}) has more`);
}
