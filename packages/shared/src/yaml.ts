import { parse } from 'yaml';
import { messageOf, UserError } from './errors.ts';

export function parseYaml(text: string, place: string): unknown {
  try {
    return parse(text, { merge: true });
  } catch (error) {
    throw new UserError(`${place}: ${messageOf(error).trim()}`);
  }
}
