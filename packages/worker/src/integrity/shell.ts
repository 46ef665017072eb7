// Cuts a shell script into its commands, in one pass. It expands next to nothing, and takes broken syntax as it comes.

export interface ShellCommand {
  words: string[];
  /** The files that its output is redirected to. */
  outputs: string[];
  /** Its here-document. */
  input: string;
}

const TOKEN =
  /(?<comment>(?<!\S)#.*)|(?<redirect><<<|<<-?|\d?>&[\d-]|[\d&]?>>?|<)|(?<separator>\|\||&&|\$\(|[;|&\n()`])|(?<space>[ \t\r]+|\\\n)|'(?<single>[^']*)'?|"(?<double>(?:[^"\\]|\\[\s\S])*)"?|\\?(?<plain>[^\s'"\\<>;|&()`$]+|[\s\S])/y;

/** The usual ways to find an installed program, and Python's packages. */
const LOCATES =
  /\$\((?:which|command -v) ([\w.-]{1,40})\)|\$\(python[^\n]{0,80}?(?:getsitepackages\(\)\[0\]|purelib.\])\)["']\)/g;

/** Each pipeline is a list of commands. */
export function pipelinesOf(script: string): ShellCommand[][] {
  const pipelines: ShellCommand[][] = [[]];
  const newCommand = (): ShellCommand => ({ words: [], outputs: [], input: '' });
  const documents: { command: ShellCommand; endsAt: string }[] = [];
  let command = newCommand();
  let word: string | undefined;
  let redirect = '';
  const endWord = (): void => {
    if (word === undefined) return;
    if (redirect === '<<<') command.input = word;
    else if (redirect.startsWith('<<')) documents.push({ command, endsAt: word });
    else (redirect.endsWith('>') ? command.outputs : command.words).push(word);
    [word, redirect] = [undefined, ''];
  };
  const text = `${script.replace(LOCATES, (_, program?: string) => (program ? `/usr/bin/${program}` : '/usr/lib/site-packages'))}\n\n`;
  const token = new RegExp(TOKEN);
  for (let match = token.exec(text); match; match = token.exec(text)) {
    const { single, double, plain, separator, redirect: operator } = match.groups ?? {};
    const part = single ?? double?.replace(/\\(["\\$`])/g, '$1') ?? plain;
    if (part !== undefined) word = (word ?? '') + part;
    else endWord();
    if (operator) redirect = operator;
    if (!separator) continue;
    if (command.words.length + command.outputs.length > 0) pipelines.at(-1)?.push(command);
    if (separator !== '|' && pipelines.at(-1)?.length) pipelines.push([]);
    [command, redirect] = [newCommand(), ''];
    for (const document of separator === '\n' ? documents.splice(0) : []) {
      const line = /[^\n]*\n/y;
      line.lastIndex = token.lastIndex;
      for (let found = line.exec(text); found; found = line.exec(text)) {
        token.lastIndex = line.lastIndex;
        if (found[0].trim() === document.endsAt) break;
        document.command.input += found[0];
      }
    }
  }
  return pipelines.filter(({ length }) => length > 0);
}
