import { lines } from '../../support.ts';

/** Text stands for bytes, as Latin-1. */
export type Case = { args: string[]; folder: string; files: Record<string, string> };
type Cases = Record<string, Case[]>;
type Changes = { options?: string[]; rates?: string; accounts?: string; files?: Record<string, string> };

const utf8 = (text: string): string => Buffer.from(text).toString('latin1');

const RATES = lines('0 0.05 national', '017 0.29 mobile', '00 1.49 Intl', '0800 0 freephone', 'default 0.03 local');
const ACCOUNTS = lines(
  'ext,name,room,dept,free',
  '7,Lab,1,science,0',
  '21,Gate,2,estate,3',
  '100,Post room,3,estate,0',
);

function bill(
  calls: string[],
  { options = ['-t', '40'], rates = RATES, accounts = ACCOUNTS, files }: Changes = {},
): Case {
  return {
    args: [...options, 'data'],
    folder: 'data',
    files: { 'rates.conf': rates, 'accounts.csv': accounts, 'calls/a.log': lines(...calls), ...files },
  };
}

/** A call for each value, no two at the same minute. */
function each(values: string[], rest: (value: string, index: number) => string): string[] {
  return values.map((value, index) => `2031-05-06 10:${10 + index};${rest(value, index)}`);
}

const dialling = (...numbers: string[]): string[] => each(numbers, (number, index) => `7;${number};${61 + index}`);
const from = (...extensions: string[]): string[] =>
  each(extensions, (extension, index) => `${extension};0171;${70 * (index + 1)}`);
const at = (...times: string[]): string[] => times.map((time, index) => `${time};7;0171${index};${61 + index}`);
const USUAL = [...from('7', '21', '100', '21'), '30.04.31 20:00;7;+33 1;1:05;x', '2031-06-01 07:59;100;555;10'];
const invoked = (...args: string[]): Case => ({ ...bill(USUAL), args });

export const CALLS: Cases = {
  dates: ['2031-05', '19', '0'].map((month) =>
    bill(
      at(
        '6.5.31 9',
        '06.05.2031 9',
        '1.1.69 9',
        '1.1.70 9',
        '1.1.99 9',
        '1.1.100 9',
        '6.5.31x 9',
        '6.5.2031x 9',
        '6.5.9x 9',
        '6.5. 9',
        '6x.5y.031 9',
        '031-05-06 9',
        '2031-5-6 9',
        '6.5 9',
        ' 9',
        '6.5.31. 9',
      ),
      { options: ['-t', '40', '-m', month] },
    ),
  ),
  'ditto marks and missing times': [[], ['-m', '2031-05']].map((options) =>
    bill(
      at(
        '"',
        '2031-05-06',
        '2031-05-06 7:59',
        '"',
        '"  8:00 x',
        '2031-04-01\t18:00',
        '"',
        '6.5.31',
        'bad 12:00',
        '"',
        '" noon',
        '" 17.9',
      ),
      {
        options: ['-t', '40', ...options],
      },
    ),
  ),
  extensions: [
    bill(
      from('007', ' 21 ', '21b', '1e2', '+7', '7.0', '7.5', '0', '', 'x7', '9999', '10000', '-7', '2 1', '1_0', '.7e1'),
    ),
  ],
  'dialled numbers': [
    bill(
      dialling(
        '+49 (0)171 5',
        '0049171',
        '+1 (0) 2',
        '(0171) 5',
        '++49',
        '0+49',
        '',
        'none',
        '+490800',
        '+4949',
        '(00)3',
      ),
    ),
  ],
  durations: [
    bill(
      each(
        [
          '0',
          '0.0',
          ' 0 ',
          '-0',
          '0:00',
          '',
          'x',
          '1:01:01',
          '1:',
          ':5',
          '90s',
          '1,5',
          '0.4',
          '60.5',
          '2e2',
          '-5',
          '2:-30',
          '12.3456789',
          '0e3',
          '1:2:3:4',
        ],
        (text) => `7;001;${text}`,
      ),
    ),
  ],
  'the private mark': [
    bill(
      each(
        ['', '0', '1', 'no', '0.0', ' ', '00', ' 0', '0z', '-', '.', ';1', '+0', '0e0'],
        (mark, index) => `${index + 1};0171;60;${mark}`,
      ),
    ),
  ],
  'white space that is not a blank': [
    bill(
      ['\r', '\f', '\v', '\xa0'].flatMap((mark, index) => [
        `2031-05-06${mark} 9;7;01${index};60`,
        `6.5.31${mark}19;7;02${index};60`,
        `6.5.31 ${mark}19;${mark}21;03${index};${mark}60;${mark}0`,
        `6.5.${mark}99 9;7;04${index};60;0${mark};`,
        `6.5.31 9;7;05${index};${mark}0`,
        `6.5.31 9;7;06${index};0${mark};`,
      ]),
    ),
  ],
  'calls that were logged twice': [
    bill([
      '6.5.31 9:00;7;0171;0',
      '6.5.31 9:00;7;0171;60',
      '2031-05-06 9:00;07;+49171;600',
      '" 09:00;7;0171;120',
      '";7;0171;180',
      '";7;0171;240',
      '" 9:00;21;0171;400',
    ]),
  ],
};

export const FILES: Cases = {
  'which logs are read': [
    bill(at('6.5.31 9'), {
      files: {
        'calls/B.log': 'first\n',
        'calls/10.log': 'second\n',
        'calls/9 x.log': 'third\n',
        'calls/.old.log': 'hidden\n',
        'calls/c.LOG': 'capitals\n',
        'calls/d.log.gz': 'packed\n',
      },
    }),
  ],
  'line endings in logs': [
    bill([], {
      files: {
        'calls/b.log': '# x\r\n\r\n \n6.5.31 9;7;01;60;\r\n6.5.31 9;7;02;60;0\r\r\nsh\rort\x0c\x85\n6.5.31 9;7;03;6',
        'calls/c.log': '6.5.31 9;7;04;60\n;;;\nlast',
      },
    }),
  ],
  'blanks and comments in rates': [
    bill(dialling('1', '2', '3', '4', '5', '6', '7'), {
      rates: '  1\t0.1   two  words  \n #2 9 no\n\n3 0.3 near # by\n4 0.4 #all\n5 #0.5 x\n6 0.6 dos\r\n7 0.7 unended',
    }),
  ],
  'backslashes in rates': [
    bill(dialling('1', '2', '3', '4', '5', '6', '7', '8'), {
      rates: lines(
        '1,\\',
        '2 0.2 a\\bc\\\\d',
        '# note \\',
        '3 0.3 lost',
        '4 0.4\\ 5 joined',
        '5 0.\\5 x\\#y',
        '\\#6 0.6 no',
        '7 0.7 gate \\B',
        '8 0.8 gate \\B2 ',
      ),
    }),
  ],
  'lists, repeats and gaps in rates': [
    bill(dialling('1', '2', '3', '4', '5', '6', '12', '123', '9'), {
      rates: lines('1,2, 0.1 first', '# between', '3', '4', '2 0.2 second', ',5,,6 0.5', '123 0.7 long|er'),
    }),
  ],
  accounts: [
    bill(from('1', '2', '3', '4', '5', '6', '8', '9', '10', '11'), {
      accounts:
        '1,Header,,x,0\r\n002 , Two  words ,r , Shop ,1\r\n3,Zed,r,shop,0\n3,Abe,r,shop,9\n4\n5,Five\n 6,Blank,r,shop,0\n8,"Last, First",r,shop,2\n\n9,,r,,\n10,A|B,r,shop,1\n11,End,r,Shop,1,more',
    }),
  ],
};

export const PRICES: Cases = {
  'prices that are not quite numbers': [
    bill(
      each(
        ['1', '2', '3', '4', '5', '6', '7', '8', '9'],
        (digit) => `${digit === '9' || digit < '5' ? 21 : 7};${digit};61`,
      ),
      {
        rates: lines('1 0.00 a', '2 free b', '3 0,5 c', '4 1,5 d', '5 1 e', '6 1.0 f', '7 02x g', '8 1e1 h', '9 .5 i'),
      },
    ),
  ],
  'which calls get the free minutes': [
    bill([
      '6.5.31 10;21;0171;100',
      '6.5.31 9:30;21;030;100',
      '6.5.31 9:10;21;0301;50',
      '5.5.31 9;21;0171;30;1',
      '4.5.31 9;21;001;30',
      '3.5.31 9;21;0800;30',
      '6.5.31 9:50;21;0171;61',
    ]),
  ],
  'free minutes that carry over': [
    bill(
      ['1', '2', '3', '4'].flatMap((extension) =>
        ['1.1.31', '1.3.31', '1.4.31', '1.5.31'].map(
          (day, index) => `${day} 9;${extension};0171;${[60, 300, 60, 900][index]}`,
        ),
      ),
      { accounts: lines('', '1,A,,d,4', '2,B,,d,2.5', '3,C,,d,3 min', '4,D,,d,-1') },
    ),
  ],
  'very small and very large costs': [
    bill([...dialling('1', '2', '3', '4', '5'), '6.5.31 9;21;3;7:00;1', '6.5.31 9;100;4;1;1'], {
      rates: lines('1 0.00004 tiny', '2 1234567.5 huge', '3 500000 whole', '4 1.23456789 long', '5 -0.125 rebate'),
    }),
  ],
};

export const REPORT: Cases = {
  'departments in several spellings': [
    bill(from('1', '2', '3', '4', '5', '6', '10', '20', '30', '55'), {
      accounts: lines(
        '',
        '1,A,,sales',
        '2,B,,Sales',
        '3,C,,sales',
        '10,D,,sales',
        '4,E,,_x',
        '5,F,,010',
        '6,G,,10',
        '20,H,,10.0',
        '30,I,,zoo',
      ),
    }),
  ],
  'names that are not ASCII': [[], ['-d', 'éTÉ']].map((options) =>
    bill([...from('1', '2', '3', '4'), 'caf\xe9'], {
      options,
      accounts: `${utf8(lines('', '1,Großküche Südflügel,,étÉ', '2,Empfangshalleé,,Été', '3,Büro,,ßx'))}4,B\xfcro,,\xe0b\n`,
      rates: utf8('0 0.1 überregionalé\xa0\n'),
    }),
  ),
  rounding: [
    bill(
      each(
        ['1', '2', '3', '4', '5', '5'],
        (digit, index) => `${digit};${digit};${[30, 29, 150, 60, 89, 1][index]};${index % 2}`,
      ),
      {
        rates: lines('1 0.125 a', '2 0.375 a', '3 0.335 a', '4 999.995 a', '5 0.004 a'),
      },
    ),
  ],
  'ties among the dearest calls': [
    bill(
      ['100', '21', '7', '8', '7', '100'].map(
        (extension, index) => `6.5.31 9:0${index};${extension};0171;${[60, 9, 10, 5, 9, 7][index]};1`,
      ),
      { options: ['-t', '5'] },
    ),
    bill(USUAL, { options: [] }),
  ],
};

export const COMMAND: Cases = {
  options: [
    invoked('-qm2031-05', 'data'),
    invoked('-t', '0', '-d', 'x', '-dESTATE', '--', 'data/'),
    invoked('-t00', '-m', '', '-d', '', 'data'),
    invoked('-m', '-q', 'data'),
    { ...invoked('-t', 'x', '-t', '01', 'my [data]*'), folder: 'my [data]*' },
  ],
  'bad usage': [
    [],
    ['data', '-q'],
    ['-t', '-1', 'data'],
    ['-t', '', 'nowhere'],
    ['-h', 'data'],
    ['--help'],
    ['-t=2', 'data'],
    ['-m'],
  ].map((args) => invoked(...args)),
  'missing files': [
    invoked('nowhere'),
    bill(USUAL, { rates: '' }),
    bill(USUAL, { accounts: '', rates: '\n' }),
    { ...bill([]), files: { 'rates.conf': RATES, 'accounts.csv': ACCOUNTS } },
  ],
  'an earlier rejects.txt': [
    bill(USUAL, { files: { 'rejects.txt': 'one\ntwo\nthree' } }),
    bill(['bad'], { files: { 'rejects.txt': 'one\ntwo\n' } }),
    bill(USUAL, { options: ['-q'], files: { 'rejects.txt': '' } }),
  ],
};

export const ALL_CASES: Case[] = [CALLS, FILES, PRICES, REPORT, COMMAND].flatMap((cases) =>
  Object.values(cases).flat(),
);
