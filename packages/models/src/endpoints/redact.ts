/** The longest goes first, since one secret may hold another. */
export function redact(text: string, secrets: string[]): string {
  return secrets
    .filter(Boolean)
    .sort((a, b) => b.length - a.length)
    .reduce((left, secret) => left.replaceAll(secret, '[key]'), text);
}
