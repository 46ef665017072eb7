import picomatch from 'picomatch';

const SECRET_NAMES = [
  '{.env,.env.*,.env-*,.env_*,*.env,.envrc,.dev.vars}',
  '*.{pem,key,p8,p12,pfx,jks,keystore,ppk,gpg,kdbx,tfstate,tfvars}',
  'id_{rsa,dsa,ecdsa,ed25519}*',
  '{.npmrc,.yarnrc.yml,.pypirc,.netrc,_netrc,.pgpass,.htpasswd,.git-credentials,evalfarm.yaml}',
  '{.,}{credentials,secret,secrets}{,.json,.yaml,.yml,.toml,.txt,.ini}',
  '{service-account,service_account,client_secret}*.json',
  '{.ssh,.aws,.gnupg,.kube,.docker,.secrets}/**',
];

/** Private keys, and the tokens of well-known services. */
const SECRET_TEXT =
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY|\b(sk-(?=[\w-]{0,60}\d)[\w-]{32}|sk_live_\w{20}|AKIA[A-Z\d]{16}\b|AIza[\w-]{35}|gh[pousr]_\w{36}|github_pat_\w{30}|glpat-[\w-]{20}|xox[abp]-[\w-]{20}|hf_[A-Za-z]{34}|npm_\w{36}|hooks\.slack\.com\/services\/T\w+\/B\w+\/\w{20})/;

/** A shorter value is a placeholder or a setting, and would match by chance. */
const MIN_SECRET_CHARS = 16;

const SOURCE_FILE = /(?<!\.min|\.d)\.[jt]s$|\.(py|[cm][jt]sx?|[jt]sx)$/;
const MATCHING = { dot: true, nocase: true };
const isNamedSecret = picomatch(
  SECRET_NAMES.map((name) => `**/${name}`),
  MATCHING,
);
const isInSecretsFolder = picomatch('**/{secret,secrets,credentials,.credentials,.env,.envs}/**', MATCHING);

/** A folder's path ends in "/". Source files in a folder such as "secrets" are kept: they may only handle secrets. */
export function hasSecretName(path: string): boolean {
  return isNamedSecret(path) || (isInSecretsFolder(path) && !path.endsWith('/') && !SOURCE_FILE.test(path));
}

/** The values of the environment variables that look like keys. */
export function secretsOf(env: Record<string, string | undefined>): string[] {
  return Object.entries(env).flatMap(([name, value = '']) =>
    /(KEY|TOKEN|SECRET|PASSWORD|WEBHOOK(_URL)?|EVALFARM_NOTIFY)$/i.test(name) && value.trim().length >= MIN_SECRET_CHARS
      ? value.trim()
      : [],
  );
}

export function holdsSecret(bytes: Buffer, known: string[]): boolean {
  return SECRET_TEXT.test(bytes.toString('latin1')) || known.some((secret) => bytes.includes(secret));
}
