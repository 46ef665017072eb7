import { InvalidArgumentError } from 'commander';

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function positiveInteger(text: string): number {
  if (!/^0*[1-9]\d{0,8}$/.test(text.trim())) throw new InvalidArgumentError('Expected a whole number of 1 or more.');
  return Number(text);
}

export function iterations(text: string): number {
  if (positiveInteger(text) > 100) throw new InvalidArgumentError('Expected at most 100.');
  return Number(text);
}

export function positiveIntegers(text: string): number[] {
  return text.split(',').map(positiveInteger);
}

export function dollars(text: string): number {
  const usd = /^\$?(\d+\.?\d*|\.\d+)$/.test(text.trim()) ? Number(text.replace('$', '')) : 0;
  if (usd <= 0) throw new InvalidArgumentError('Expected an amount in USD above 0, such as 20 or 0.50.');
  return usd;
}

export function keyPrefix(text: string): string {
  if (!/^[\w.-]{1,64}$/.test(text)) throw new InvalidArgumentError('Expected letters, digits, ".", "_" and "-".');
  return text;
}

export function share(text: string): number {
  if (!/^(0?\.\d+|0|1(\.0+)?)$/.test(text.trim()))
    throw new InvalidArgumentError('Expected a score from 0 to 1, such as 0.8.');
  return Number(text);
}
