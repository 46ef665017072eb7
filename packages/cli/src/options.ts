import { InvalidArgumentError } from 'commander';

export const DEFAULT_STORE = '.evalfarm/store';

export interface CommonOptions {
  json?: boolean;
  store: string;
}

export interface Selection {
  test?: string[];
  tag?: string[];
}

export interface Permissions {
  allowNetwork?: boolean;
  keepProcesses?: boolean;
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function positiveInteger(text: string): number {
  if (!/^0*[1-9]\d{0,8}$/.test(text.trim())) throw new InvalidArgumentError('Expected a whole number of 1 or more.');
  return Number(text);
}

export function positiveIntegers(text: string): number[] {
  return text.split(',').map(positiveInteger);
}
