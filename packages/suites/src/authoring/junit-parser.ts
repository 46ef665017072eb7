import { SaxesParser } from 'saxes';
import { type Outcome, SKIPPED, UNSEEN_CASES } from './test-cases.ts';

type XmlAttributes = Record<string, string | undefined>;

/** A `failure`, `error` or `skipped` element. */
interface CaseMark {
  kind: string;
  attributes: XmlAttributes;
  body: string;
}

export interface JunitOutcome extends Outcome {
  /** The error of a suite that the case is in. That suite may have cases that the report lacks. */
  suiteError?: string;
}

// The agent's code can write the report. These bounds keep it from exhausting the check's memory, which would be an error.
const MAX_XML_DEPTH = 100;
const MAX_BYTES_BETWEEN_TAGS = 33_554_432;
const MAX_CASE_NAME_CHARS = 1000;
const MAX_CASE_REASON_CHARS = 500;
/** Enough for the XML declaration, which names the encoding. */
const XML_HEAD_BYTES = 100;

/** Reads one JUnit XML file as it arrives. It expands no entity that the file defines. */
export class JunitParser {
  private readonly xml = new SaxesParser();
  private decoder?: InstanceType<typeof TextDecoder>;
  private head = new Uint8Array();
  private problem?: string;
  private bytesSinceTag = 0;
  private readonly open: { tag: string; attributes: XmlAttributes; firstCase: number; error?: string }[] = [];
  private readonly marks: CaseMark[] = [];
  private readonly cases: [string, JunitOutcome][] = [];

  constructor(private readonly maxCases: number) {
    this.xml.on('opentag', ({ name, attributes }) => this.onOpen(name, attributes as XmlAttributes));
    this.xml.on('closetag', () => this.onClose());
    this.xml.on('error', ({ message }) => {
      // Runners copy a test's output into the report, with colour codes that XML forbids.
      if (!/disallowed character\.|malformed character entity/.test(message))
        throw new Error(`is cut short, or is not XML (${message})`);
    });
  }

  write(bytes: Uint8Array): void {
    if (this.problem) return;
    if (this.decoder) this.parse(bytes);
    else {
      this.head = Uint8Array.from([...this.head, ...bytes.subarray(0, XML_HEAD_BYTES)]);
      if (this.head.length < XML_HEAD_BYTES) return;
      this.parse(this.head);
      this.write(bytes.subarray(XML_HEAD_BYTES));
    }
  }

  /** Gives the file's cases, or throws what is wrong with it. XML of another kind has none. */
  end(): [string, JunitOutcome][] {
    if (this.head.length === 0) throw new Error('is empty');
    if (!this.decoder) this.parse(this.head);
    if (!this.problem) this.parse(null);
    if (this.problem) throw new Error(this.problem);
    return this.cases;
  }

  private parse(bytes: Uint8Array | null): void {
    try {
      this.decoder ??= new TextDecoder(xmlEncodingOf(this.head));
      this.bytesSinceTag += bytes?.length ?? 0;
      this.xml.write(bytes && this.decoder.decode(bytes, { stream: true }));
      if (this.bytesSinceTag > MAX_BYTES_BETWEEN_TAGS) throw new Error('has a text of over 32 MiB');
    } catch (error) {
      this.problem = (error as Error).message.slice(0, MAX_CASE_REASON_CHARS);
    }
  }

  private onOpen(tag: string, attributes: XmlAttributes): void {
    this.bytesSinceTag = 0;
    const parent = this.open.at(-1);
    const { name, classname, status, type, message } = attributes;
    const kept = { name, classname, status, type, message };
    if (this.open.push({ tag, attributes: kept, firstCase: this.cases.length }) > MAX_XML_DEPTH)
      throw new Error('is nested too deeply');
    if (!parent || !/^(failure|error|skipped)$/.test(tag) || !/^test(case|suites?)$/.test(parent.tag)) return;
    const mark = { kind: tag, attributes: kept, body: '' };
    // A suite has an error of its own when its set-up fails.
    if (parent.tag !== 'testcase') {
      if (tag === 'skipped') return;
      parent.error ??= markText(mark) || 'failed';
      this.add({ name: UNSEEN_CASES }, [mark]);
      return;
    }
    if (this.marks.some(({ kind }) => kind === tag)) return;
    this.marks.push(mark);
    const collect = (piece: string): void => {
      mark.body = (mark.body + piece.slice(0, 2 * MAX_CASE_REASON_CHARS)).slice(0, 2 * MAX_CASE_REASON_CHARS);
    };
    this.xml.on('text', collect);
    this.xml.on('cdata', collect);
  }

  private onClose(): void {
    this.bytesSinceTag = 0;
    this.xml.off('text');
    this.xml.off('cdata');
    const { tag, attributes, firstCase, error } = this.open.pop() as (typeof this.open)[number];
    if (error) for (const [, outcome] of this.cases.slice(firstCase)) outcome.suiteError ??= error;
    if (tag === 'testcase') this.add(attributes, this.marks.splice(0));
  }

  private add(attributes: XmlAttributes, marks: CaseMark[]): void {
    const { name = '', classname = '' } = attributes;
    // Node gives every case the class "test", and Jest repeats the case's name. Only their suites tell cases apart.
    const owners = ['', 'test', name].includes(classname)
      ? this.open.filter(({ tag }) => tag === 'testsuite').map((suite) => suite.attributes.name ?? '')
      : [classname];
    const parts = [...owners, name].map((part) => part.slice(0, MAX_CASE_NAME_CHARS).trim()).filter(Boolean);
    const fullName = parts.join('::').slice(0, MAX_CASE_NAME_CHARS) || '(no name)';
    if (this.cases.push([fullName, caseOutcome(attributes, marks)]) > this.maxCases)
      throw new Error('takes the reports past 100,000 cases');
  }
}

function xmlEncodingOf(head: Uint8Array): string {
  if (head[0] === 0xff && head[1] === 0xfe) return 'utf-16le';
  if (head[0] === 0xfe && head[1] === 0xff) return 'utf-16be';
  const declared = /^<\?xml[^>]*encoding=["']([\w-]+)/.exec(String.fromCharCode(...head))?.[1] ?? 'utf-8';
  // A file in UTF-16 would not have matched, so its declaration is wrong, as .NET often leaves it.
  return /^utf-16/i.test(declared) ? 'utf-8' : declared;
}

function caseOutcome({ status = '', classname = '' }: XmlAttributes, marks: CaseMark[]): Outcome {
  const skip = marks.find(({ kind }) => kind === 'skipped');
  const failed = marks.find(({ kind }) => kind !== 'skipped');
  // Node runs a case that is marked todo, and reports its failure as well.
  if (failed && skip?.attributes.type !== 'todo') return { failure: markText(failed) || 'failed' };
  if (skip) {
    const why = skip.attributes.message === 'true' ? '' : markText(skip);
    return { failure: why ? `${SKIPPED}: ${why}` : SKIPPED, isOptional: !wasSkipThrown(skip, classname) };
  }
  // GoogleTest and CTest have only this attribute for some outcomes.
  if (/^(notrun|disabled|skipped)$/.test(status)) return { failure: SKIPPED, isOptional: true };
  return { failure: /^(fail|error)/.test(status) ? 'failed' : null };
}

/** Whether the report shows that running code threw the skip, as the agent's code could. */
function wasSkipThrown({ attributes: { type = '' }, body }: CaseMark, classname: string): boolean {
  if (type !== 'pytest.skip') return /Exception$/.test(type) || /^\s*[\w.$]+Exception\b/.test(body);
  const module = /([^/]+)\.py:\d+: /.exec(body)?.[1];
  return module !== undefined && !classname.split('.').includes(module);
}

function markText({ attributes: { message = '' }, body }: CaseMark): string {
  // Go's converters give every failure the same message.
  const said = /^(failed|skipped|)$/i.test(message.trim()) ? body : message;
  return said.trim().slice(0, MAX_CASE_REASON_CHARS);
}
