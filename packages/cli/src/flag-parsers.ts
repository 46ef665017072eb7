import { InvalidArgumentError } from 'commander';

export function appendValue(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** NAME=VALUE, or NAME alone for the value that it has in this process. */
export function appendVariable(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = process.env[name ?? '']] = /^([A-Za-z_]\w*)(?:=(.*))?$/s.exec(text) ?? [];
  if (name === undefined) throw new InvalidArgumentError('Expected NAME or NAME=VALUE.');
  if (typeof value !== 'string')
    throw new InvalidArgumentError(`${name} is not set. Export it, or write ${name}=VALUE.`);
  return { ...earlier, [name]: value };
}

/** KEY=VALUE, or KEY alone. It does not call `parseLabel`, whose file would make --help load zod. */
export function appendLabel(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [key = '', ...value] = text.split('=');
  return { ...earlier, [key]: value.join('=') };
}

export function parsePositiveInteger(text: string): number {
  if (!/^0*[1-9]\d{0,8}$/.test(text.trim())) throw new InvalidArgumentError('Expected a whole number of 1 or more.');
  return Number(text);
}

export function parseSeed(text: string): number {
  if (!/^\d+$/.test(text.trim()) || Number(text) > 0xffff_ffff)
    throw new InvalidArgumentError('Expected a whole number from 0 to 4294967295.');
  return Number(text);
}

export function parseIterations(text: string): number {
  if (parsePositiveInteger(text) > 100) throw new InvalidArgumentError('Expected at most 100.');
  return Number(text);
}

export function parsePositiveIntegers(text: string): number[] {
  return text.split(',').map(parsePositiveInteger);
}

export function parseUsd(text: string): number {
  const usd = /^\$?(\d+\.?\d*|\.\d+)$/.test(text.trim()) ? Number(text.replace('$', '')) : 0;
  if (usd <= 0) throw new InvalidArgumentError('Expected an amount in USD above 0, such as 20 or 0.50.');
  return usd;
}

export function parsePrefix(text: string): string {
  if (!/^[\w.-]{1,64}$/.test(text)) throw new InvalidArgumentError('Expected letters, digits, ".", "_" and "-".');
  return text;
}

export function parseScore(text: string): number {
  if (!/^(0?\.\d+|0|1(\.0+)?)$/.test(text.trim()))
    throw new InvalidArgumentError('Expected a score from 0 to 1, such as 0.8.');
  return Number(text);
}

export function parseConfidence(text: string): number {
  if (!/^0?\.[5-9]\d{0,9}$/.test(text.trim()))
    throw new InvalidArgumentError('Expected at least 0.5 and less than 1, such as 0.95.');
  return Number(text);
}

export function parseWidth(text: string): number {
  if (!/^0?\.\d*[1-9]\d*$/.test(text.trim()))
    throw new InvalidArgumentError('Expected a width between 0 and 1, such as 0.1.');
  return Number(text);
}
