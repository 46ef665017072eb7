/** The body of a function, and what it must return. `b` is a workbook with the empty sheets S, T and "My T". */
export type Cases = Record<string, [source: string, expected: unknown]>;

export const RUN = `
  const { Workbook } = await load('./src/workbook.js');
  const { isDeepStrictEqual: same } = require('node:util');
  function run(source) {
    const b = Workbook.fromJSON({ sheets: ['S', 'T', 'My T'].map((name) => ({ name })) });
    const fill = (name, inputs) => Object.entries(inputs).forEach(([cell, input]) => b.set(name, cell, input));
    const sheet = (name) => b.toJSON().sheets.find((one) => one.name === name);
    const merge = (name, ranges) => ranges.split(' ').forEach((range) => b.merge(name, range));
    /** What a look sees after a call, which is then undone. */
    const trying = (call, look) => { call(); const seen = look(); b.undo(); return seen; };
    const code = (call) => {
      const before = JSON.stringify(b);
      try { call(); } catch (error) {
        if (error.name !== 'SheetError') return String(error);
        return same(b.toJSON(), JSON.parse(before)) ? error.code : 'changed something';
      }
      b.undo();
      return 'allowed';
    };
    const scope = { Workbook, b, fill, sheet, merge, trying, code, same };
    return new Function(...Object.keys(scope), source)(...Object.values(scope));
  }`;

/** Each formula is put in a cell of S, far from the action, and must be the second text after the call. */
function rewrites(call: string, ...pairs: [before: string, after?: string][]): Cases[string] {
  const inputs = Object.fromEntries(pairs.map(([before], index) => [`Z${500 + index}`, before]));
  return [
    `fill('S', ${JSON.stringify(inputs)}); b.${call};
     const row = ([cell]) => cell.replace(/\\D+/, '');
     return Object.entries(b.toJSON().sheets[0].inputs).sort((x, y) => row(x) - row(y)).map(([, input]) => input);`,
    pairs.map(([before, after = before]) => after),
  ];
}

const LOST = { error: '#REF!' };

export const LINES: Cases = {
  'inserting rows': rewrites(
    `insertRows('S', 3, 2)`,
    ['=A2+A3+$A$4', '=A2+A5+$A$6'],
    ['=SUM(A1:B2,A2:B3,A3:B4)', '=SUM(A1:B2,A2:B5,A5:B6)'],
    ['=SUM(A:B,2:3,$3:$3)', '=SUM(A:B,2:5,$5:$5)'],
    ['=T!A3+s!A3+None!A3', '=T!A3+s!A5+None!A3'],
  ),
  'deleting rows': rewrites(
    `deleteRows('S', 3, 2)`,
    ['=A2+A3+S!A$4+A5', '=A2+#REF!+#REF!+A3'],
    ['=SUM(A2:A3,A4:A6,A3:B4,A1:A9)', '=SUM(A2:A2,A3:A4,#REF!,A1:A7)'],
    ['=SUM(3:4,4:5,C:C,A1:A1000)', '=SUM(#REF!,3:3,C:C,A1:A998)'],
  ),
  'inserting columns': rewrites(
    `insertColumns('S', 'b', 2)`,
    ['=a1+b1+$y$1', '=a1+D1+$AA$1'],
    ['=SUM(a:b,1:2,A1:AZ1)', '=SUM(a:D,1:2,A1:AZ1)'],
    ['=AX1+AY1+SUM(AX:az,AY:AZ)', '=AZ1+#REF!+SUM(AZ:az,#REF!)'],
  ),
  'deleting columns': rewrites(
    `deleteColumns('S', 'B')`,
    ['=SUM(B:B,a:c,b1:d1,2:2)+AA1', '=SUM(#REF!,a:B,b1:C1,2:2)+Z1'],
    ['=SUM(1:1000,A:AZ)', '=SUM(1:1000,A:AY)'],
  ),
  'ranges from other corners': rewrites(
    `deleteRows('S', 2, 2)`,
    ['=SUM(B$5:A2)', '=SUM(B$3:A2)'],
    ['=SUM(A3:$B$1,6:$3)', '=SUM(A1:$B$1,4:$2)'],
  ),
  'only what changes is written anew': rewrites(`insertRows('S', 3)`, [
    "=  sum( a02:b03 ,\n's'!$c7 )*1.50",
    "=  sum( a02:b4 ,\n's'!$c8 )*1.50",
  ]),
  'what only looks like a reference': rewrites(
    `insertRows('S', 1)`,
    ['="A1 ""B2"""&A1', '="A1 ""B2"""&A2'],
    ['=AT1(A1:A2)+at1 (A1)+AT1+LOG10(1E3)', '=AT1(A2:A3)+at1 (A2)+AT2+LOG10(1E3)'],
    ["=VAT20+A1001+A1.x+'A1'!B1+A1!B1"],
    ['A1'],
    [' =A1'],
    ['=A1+'],
    ['=SUM(A1'],
  ),
  'references at the bottom': rewrites(
    `insertRows('S', 990, 5)`,
    ['=A995+A996', '=A1000+#REF!'],
    ['=SUM(A1:A999,A999:A995,A996:A997,980:1000)', '=SUM(A1:A1000,A1000:A1000,#REF!,980:1000)'],
  ),
  'inputs, notes, other sheets and names': [
    `fill('S', { A1: '1', A2: '2', A3: '3' }); fill('T', { A3: '=S!A3+A2+all' });
     b.setNote('S', 'A2', 'goes'); b.setNote('S', 'B3', 'moves'); b.defineName('all', '=SUM(S!A1:A3, T!B2)');
     b.value('T', 'A3'); b.deleteRows('S', 2);
     return [sheet('S').inputs, sheet('S').notes, sheet('T').inputs, b.toJSON().names, b.value('T', 'A3')];`,
    [{ A1: '1', A2: '3' }, { B2: 'moves' }, { A3: '=S!A2+A2+all' }, { ALL: '=SUM(S!A1:A2, T!B2)' }, 7],
  ],
  merges: [
    `merge('S', 'A1:A2 B2:C2 D1:E3 F2:F4');
     return [() => b.insertRows('S', 2), () => b.deleteRows('S', 2), () => b.deleteColumns('S', 'C', 2)]
       .map((call) => trying(call, () => sheet('S').merges.join(' ')));`,
    ['A1:A3 B3:C3 D1:E4 F3:F5', 'D1:E2 F2:F3', 'A1:A2 C1:C3 D2:D4'],
  ],
  'frozen rows and columns': [
    `b.freeze('S', 3, 50);
     return [['insertRows', 3, 2], ['insertRows', 4], ['deleteRows', 2, 9], ['deleteRows', 4], ['insertColumns', 'A', 9], ['deleteColumns', 'B']]
       .map(([name, ...args]) => trying(() => b[name]('S', ...args), () => sheet('S').frozen.rows + ' ' + sheet('S').frozen.columns));`,
    ['5 50', '3 50', '1 50', '3 50', '3 52', '3 49'],
  ],
  'a full sheet': [
    `fill('S', { A1: '=A2', A999: 'x' }); b.setNote('T', 'AZ1', 'n'); merge('My T', 'A1:A1000');
     return [() => b.insertRows('S', 1), () => b.insertRows('S', 1, 2), () => b.insertRows('S', 1000), () => b.insertColumns('T', 'AZ'),
       () => b.insertRows('My T', 1000)].map(code);`,
    ['allowed', 'FULL', 'allowed', 'FULL', 'FULL'],
  ],
  'bad rows and columns': [
    `return [['insertRows', 'X', 0], ['insertRows', 'S', 0], ['insertRows', 'S', 'B'], ['deleteRows', 'S', 1.5], ['deleteRows', 'S', 1, 0],
       ['deleteRows', 'S', 1, '2'], ['insertRows', 'S', 1000, 2], ['insertColumns', 'S', 2], ['deleteColumns', 'S', 'BA'],
       ['deleteColumns', 'S', 'A1'], ['insertColumns', 'S', ''], ['deleteColumns', 'S', 'ay', 2], ['deleteRows', 'S', 1, 1000]]
       .map(([name, ...args]) => code(() => b[name](...args)));`,
    ['SHEET', ...Array(10).fill('ADDRESS'), 'allowed', 'allowed'],
  ],
};

export const BLOCKS: Cases = {
  'references to a move': rewrites(
    `move('S', 'B2:A1', 'S', 'D5')`,
    ['=$a$1+SUM(B2:A1,A1:A3)', '=$D$5+SUM(E6:D5,A1:A3)'],
    ['=E6+SUM(D5:E5,D5:F5)+T!A1+T!D5', '=#REF!+SUM(#REF!,D5:F5)+T!A1+T!D5'],
  ),
  'a move onto itself in part': [
    `fill('S', { A1: '1', A2: '=A1+B1', A4: 'gone', C1: '=A2+A4+SUM(A2:A3)+SUM(A3:A4)+SUM(A1:A4)' });
     b.setNote('S', 'A1', 'moves'); b.setNote('S', 'A4', 'goes'); b.move('S', 'A1:A3', 'S', 'A2');
     return [sheet('S').inputs, sheet('S').notes];`,
    [{ A2: '1', A3: '=A2+B1', C1: '=A3+#REF!+SUM(A3:A4)+SUM(#REF!)+SUM(A1:A4)' }, { A2: 'moves' }],
  ],
  'whole columns do not follow a move': rewrites(`move('S', 'A1:A1000', 'S', 'B1')`, [
    '=SUM(A:A,B:B,A1:A1000,B1:B1000)',
    '=SUM(A:A,B:B,B1:B1000,#REF!)',
  ]),
  'formulas that move to another sheet': [
    `fill('S', { A1: "=A2+s!A2+B1+s!B1+SUM(A:A)+'my t'!B1+'My T'!A2+None!A2", A2: '=B1+' });
     b.move('S', 'A1:A2', 'my t', 'A1'); return [sheet('S').inputs, sheet('My T').inputs];`,
    [{}, { A1: "=A2+'My T'!A2+S!B1+s!B1+SUM(S!A:A)+'my t'!B1+#REF!+None!A2", A2: '=B1+' }],
  ],
  'references that follow to another sheet': [
    `fill('S', { A1: '4', B1: '=a1+SUM(A1:A2)' }); fill('T', { B1: "='S'!A1+A3" }); b.defineName('n', '=S!$A$1');
     b.move('s', 'A1', 't', 'A3'); return [b.input('S', 'B1'), b.input('T', 'B1'), b.toJSON().names.N, b.value('S', 'B1')];`,
    ['=T!a3+SUM(A1:A2)', '=T!A3+#REF!', '=T!$A$3', 4],
  ],
  'merges in a move': [
    `merge('S', 'A1:B1 C2:D2 A5:A6'); merge('T', 'A1:A2');
     return [
       trying(() => b.move('S', 'A1:B1', 'S', 'B1'), () => sheet('S').merges),
       trying(() => b.move('S', 'A1:B2', 'S', 'C1'), () => sheet('S').merges),
       trying(() => b.move('S', 'A1:B2', 'T', 'A1'), () => [sheet('S').merges, sheet('T').merges]),
       ...[['A1', 'S', 'H1'], ['A1:B1', 'S', 'B2'], ['A4:A5', 'S', 'A5'], ['H1', 'T', 'A2']].map((args) => code(() => b.move('S', ...args))),
     ];`,
    [['A5:A6', 'B1:C1', 'C2:D2'], ['A5:A6', 'C1:D1'], [['A5:A6', 'C2:D2'], ['A1:B1']], ...Array(4).fill('MERGE')],
  ],
  'a copy shifts what has no $': [
    `fill('S', { B2: '=a1+$a1+a$1+$a$1+SUM(A:$B,1:$2,a1:$B$2)+S!A1+None!A1', F1: '=B2+T!D5' }); b.copy('S', 'B2', 'T', 'D5');
     return [sheet('T').inputs, b.input('S', 'F1')];`,
    [{ D5: '=C4+$a4+C$1+$a$1+SUM(C:$B,4:$2,C4:$B$2)+S!C4+None!C4' }, '=B2+T!D5'],
  ],
  'a copy off the sheet': [
    `fill('S', { B2: '=A2+B1+$A$1+SUM(A1:C3,A:B,2:3,T!A5)', C2: '=SUM(A1:A1000,A:A)', D2: '=A1+' });
     b.copy('S', 'B2', 'T', 'A1'); b.copy('S', 'C2:D2', 'T', 'C3'); return sheet('T').inputs;`,
    { A1: '=#REF!+#REF!+$A$1+SUM(#REF!,#REF!,1:2,#REF!)', C3: '=SUM(#REF!,A:A)', D3: '=A1+' },
  ],
  'tiles over their own source': [
    `fill('S', { A1: '=C1', A3: 'gone', B3: 'gone' }); b.setNote('S', 'A1', 'one'); b.setNote('S', 'B3', 'two');
     b.copy('S', 'A1:A2', 'S', 'B5:A2'); return [sheet('S').inputs, sheet('S').notes];`,
    [
      { A1: '=C1', A2: '=C2', B2: '=D2', A4: '=C4', B4: '=D4' },
      { A1: 'one', B3: 'two' },
    ],
  ],
  'merges in a copy': [
    `merge('S', 'A1:B1'); merge('T', 'A1:A2 F1:F2');
     return [
       trying(() => b.copy('S', 'A1:B1', 'T', 'A1:B2'), () => [sheet('S').merges, sheet('T').merges]),
       trying(() => b.copy('S', 'A1:B1', 'S', 'A1:D1'), () => sheet('S').merges),
       ...[['A1', 'S', 'H1'], ['A1:B1', 'S', 'B1'], ['H1', 'T', 'F2']].map((args) => code(() => b.copy('S', ...args))),
     ];`,
    [[['A1:B1'], ['A1:B1', 'A2:B2', 'F1:F2']], ['A1:B1', 'C1:D1'], 'MERGE', 'MERGE', 'MERGE'],
  ],
  'bad moves and copies': [
    `merge('S', 'A1:C1');
     return [['move', 'S', 'bad', 'X', 'A1'], ['copy', 'S', 'bad', 'X', 'A1'], ['move', 'S', 'A1:B2', 'T', 'AZ1'], ['move', 'S', 'D1', 'T', 'A1:B2'],
       ['copy', 'S', 'A1:B2', 'T', 'A1000'], ['copy', 'S', 'A:A', 'T', 'A1'], ['copy', 'S', 'A1:B2', 'T', 'A1:C2'],
       ['copy', 'S', 'D1:E2', 'T', 'A1:B1'], ['move', 'S', 'D1:E2', 'T', 'AY999']].map(([name, ...args]) => code(() => b[name](...args)));`,
    ['SHEET', 'SHEET', ...Array(4).fill('ADDRESS'), 'SHAPE', 'SHAPE', 'allowed'],
  ],
};

const EVERY_CALL = `[['insertRows', 'S', 1], ['deleteRows', 'S', 2], ['insertColumns', 'S', 'A'], ['deleteColumns', 'S', 'A'],
  ['move', 'S', 'A1:B3', 'T', 'A1'], ['copy', 'S', 'A1:B3', 'T', 'A1'], ['renameSheet', 'S', 'U'], ['removeSheet', 'S']]`;

export const BOOK: Cases = {
  'renaming writes prefixes anew': rewrites(
    `renameSheet('my t', "It's $& 2")`,
    ["='MY T'!a1+T!A1+A1", "='It''s $& 2'!a1+T!A1+A1"],
    [`="'My T'!A1"`],
  ),
  'quotes only where they are needed': [
    `fill('S', { A1: "='T'!A1" }); fill('T', { A1: '3', A2: '=A1+t!A1' }); b.defineName('n', '=T!A1');
     return [...['_x1', 'B2', '2030', 'a.b', 'Küche'].map((name) => trying(() => b.renameSheet('T', name), () => b.input('S', 'A1'))),
       trying(() => b.renameSheet('T', 't'), () => [b.sheetNames(), b.input('T', 'A2'), b.toJSON().names.N, b.value('S', 'A1')])];`,
    ['=_x1!A1', '=B2!A1', "='2030'!A1", "='a.b'!A1", "='Küche'!A1", [['S', 't', 'My T'], '=A1+t!A1', '=t!A1', 3]],
  ],
  'a prefix that comes to name a sheet': [
    `fill('S', { A1: "='new'!A1" }); fill('T', { A1: '3' }); const before = b.value('S', 'A1'); b.renameSheet('T', 'New');
     return [before, b.input('S', 'A1'), b.value('S', 'A1'), b.undo() && b.input('S', 'A1')];`,
    [{ error: '#NAME?' }, "='new'!A1", 3, "='new'!A1"],
  ],
  'removing a sheet': [
    `fill('S', { A1: '=SUM(t!A:A)+B1', A2: '=n' }); b.defineName('n', '=T!A1'); b.removeSheet('t'); b.addSheet('T');
     return [b.sheetNames(), b.input('S', 'A1'), b.toJSON().names, b.value('S', 'A2')];`,
    [['S', 'My T', 'T'], '=SUM(#REF!)+B1', { N: '=#REF!' }, LOST],
  ],
  'bad names, and the last sheet': [
    `const codes = [['X', ''], ['S', ''], ['S', ' a'], ['S', 'x'.repeat(32)], ['S', 'my t'], ['S', 'S']].map((args) => code(() => b.renameSheet(...args)));
     b.removeSheet('T'); b.removeSheet('S');
     return [...codes, code(() => b.removeSheet('S')), code(() => b.removeSheet('My T'))];`,
    ['SHEET', 'NAME', 'NAME', 'NAME', 'EXISTS', 'allowed', 'SHEET', 'LAST'],
  ],
  '#REF! in formulas': [
    `fill('S', { A1: '=#REF!+B5', A2: '=IFERROR(SUM(#REF!),7)', A3: '=IF(1,2,#REF!)', A4: '="#REF!"' }); b.defineName('n', '=#REF!+S!B5');
     b.insertRows('S', 5); const loaded = Workbook.fromJSON(b.toJSON());
     return [b.input('S', 'A1'), loaded.toJSON().names.N, ...['A1', 'A2', 'A3', 'A4'].map((cell) => loaded.value('S', cell))];`,
    ['=#REF!+B6', '=#REF!+S!B6', LOST, 7, 2, '#REF!'],
  ],
  'undo and redo, among other steps': [
    `return ${EVERY_CALL}.map(([name, ...args]) => {
       const states = [b.toJSON()];
       const steps = [() => b.set('S', 'A2', '5'), () => b.set('T', 'C1', '=S!A2+A1'), () => b.merge('S', 'A2:B2'), () => b.freeze('S', 2, 1),
         () => b.setNote('S', 'A2', 'n'), () => b.defineName('n', '=S!A2'), () => b[name](...args),
         () => b.set('T', 'D1', '1'), () => b.defineName('m', '=1'), () => b.addSheet('V')];
       for (const step of steps) { step(); states.push(b.toJSON()); }
       const back = () => steps.map((_, at) => b.undo() && same(b.toJSON(), states.at(-2 - at))).every(Boolean);
       return back() && steps.map((_, at) => b.redo() && same(b.toJSON(), states[at + 1])).every(Boolean) && back();
     });`,
    Array(8).fill(true),
  ],
  'one call of a listener, even if nothing changes': [
    `let calls = 0; b.onChange(() => calls++);
     return ${EVERY_CALL}.map(([name, ...args]) => { calls = 0; b[name](...args); return [calls, b.undo(), calls]; });`,
    Array(8).fill([1, true, 2]),
  ],
  'in a batch': [
    `fill('S', { A1: '1', B2: '=A1' }); let calls = 0, inside; b.onChange(() => calls++);
     const failed = code(() => b.batch(() => { b.deleteRows('S', 1); inside = b.value('S', 'B1'); b.removeSheet('T'); b.removeSheet('X'); }));
     const after = b.value('S', 'B2');
     b.batch(() => { b.insertRows('S', 1); b.set('S', 'A2', '8'); b.renameSheet('S', 'U'); });
     return [failed, inside, after, calls, b.value('U', 'B3'), b.undo() && sheet('S').inputs];`,
    ['SHEET', LOST, 1, 1, 8, { A1: '1', B2: '=A1' }],
  ],
  'a refusal is not a step': [
    `fill('S', { A1000: 'x', A1: '1' }); b.undo(); let calls = 0; b.onChange(() => calls++);
     return [code(() => b.insertRows('S', 1)), code(() => b.copy('S', 'A1:A2', 'S', 'B1:B3')), calls, b.redo(), b.input('S', 'A1')];`,
    ['FULL', 'SHAPE', 0, true, '1'],
  ],
};
