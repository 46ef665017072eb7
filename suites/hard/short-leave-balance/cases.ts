// The clocks change at these instants:
//   London     2030-03-31 01:00Z (01:00 to 02:00)   2030-10-27 01:00Z (02:00 to 01:00)
//   New York   2030-03-10 07:00Z (02:00 to 03:00)   2030-11-03 06:00Z (02:00 to 01:00)
//   Lord Howe  2030-10-05 15:30Z (02:00 to 02:30)   2030-04-06 15:00Z (02:00 to 01:30)
//   Havana     2030-03-10 05:00Z (00:00 to 01:00)   2030-11-03 05:00Z (01:00 to 00:00)
//   Santiago                                        2030-04-07 03:00Z (00:00 to 23:00 of the day before)
//   Apia       2011-12-30 10:00Z (it left out that day)
// Each case has a report that the starting code gets wrong. Many also have one that it gets right, and a careless fix breaks.

export interface Case {
  zone?: string;
  holidays?: string[];
  data: Record<string, unknown[]>;
  /** The lines that each command prints. */
  reports: Record<string, string[]>;
}

const NEW_YORK = 'America/New_York';
const HAVANA = 'America/Havana';
const SANTIAGO = 'America/Santiago';
const LORD_HOWE = 'Australia/Lord_Howe';

const utc = (time: string): string => `2030-${time.replace(' ', 'T')}Z`;
const punch = (kind: string, at: string): object => ({ staff: 'ann', kind, at: utc(at) });
const worked = (start: string, end: string): object[] => [punch('in', start), punch('out', end)];
const span = (staff: string, start: string, end: string): object => ({ staff, start: utc(start), end: utc(end) });
const shift = (id: string, staff: string, start: string, end: string): object => ({ id, ...span(staff, start, end) });
const offer = (staff: string, at: string): object => ({ shift: 's', staff, at: utc(at) });
const pattern = (first: string, until: string, times: object): object => ({
  id: 'p',
  staff: 'ann',
  first: `2030-${first}`,
  until: `2030-${until}`,
  every_days: 1,
  ...times,
});
const rotation = (first: string, handover: string, days: number, ...overrides: object[]): object[] => [
  { site: 'elm', first: `2030-${first}`, handover, days, people: ['ann', 'bob'], overrides },
];
const alert = (id: string, raised: string, answered?: string): object => ({
  id,
  site: 'elm',
  raised: utc(raised),
  answered: answered && utc(answered),
});
const chart = (rules: object, ...given: string[]): object[] => [
  { resident: 'r', site: 'elm', drug: 'd', ...rules, given: given.map(utc) },
];

/** Rows of `cover` with nobody on shift. */
function emptyHours(day: string, first: number, rest: string): string[] {
  return Array.from({ length: 24 - first }, (_, at) => `2030-${day} ${String(first + at).padStart(2, '0')}:${rest} 0`);
}

export const ATTENDANCE: Record<string, Case> = {
  'leave for a longer and a shorter night': {
    data: { punches: [...worked('03-30 20:00', '03-31 07:00'), ...worked('10-26 18:00', '10-27 07:00')] },
    reports: {
      'balance ann 2030-04-01': ['opening 0h00', 'accrued 1h16', 'taken 0h00', 'left 1h16'],
      'balance ann 2030-11-01': ['opening 0h00', 'accrued 2h47', 'taken 0h00', 'left 2h47'],
    },
  },
  'rounding in the repeated hour and into it': {
    zone: NEW_YORK,
    data: { punches: [...worked('11-03 03:00', '11-03 05:58'), ...worked('11-03 06:22', '11-03 06:49')] },
    reports: {
      'timesheet ann 2030-11-03': [
        '2030-11-02 23:00-04:00 to 2030-11-03 01:00-05:00 3h00',
        '2030-11-03 01:20-05:00 to 2030-11-03 01:50-05:00 0h30',
      ],
    },
  },
  'punches an hour apart at one clock time': {
    data: { punches: [...worked('10-27 00:10', '10-27 00:40'), ...worked('10-27 01:10', '10-27 01:40')] },
    reports: {
      'timesheet ann 2030-10-27': [
        '2030-10-27 01:10+01:00 to 2030-10-27 01:40+01:00 0h30',
        '2030-10-27 01:10+00:00 to 2030-10-27 01:40+00:00 0h30',
      ],
    },
  },
  'the longest session and the assumed end': {
    data: { punches: [...worked('03-30 16:00', '03-31 08:00'), ...worked('10-26 20:00', '10-27 12:30')] },
    reports: {
      'timesheet ann 2030-03-31': ['2030-03-30 16:00+00:00 to 2030-03-31 09:00+01:00 15h30'],
      'timesheet ann 2030-10-27': ['2030-10-26 21:00+01:00 to 2030-10-27 04:00+00:00 7h30 auto'],
    },
  },
  "a terminal's log through the repeated hour": {
    data: {
      terminals: [
        {
          site: 'elm',
          lines: ['01:30 ann in', '01:30 bob in', '01:10 bob out', '01:45 ann out'].map((line) => `2030-10-27 ${line}`),
        },
      ],
    },
    reports: {
      'timesheet ann 2030-10-27': ['2030-10-27 01:30+01:00 to 2030-10-27 01:45+00:00 1h15'],
      'timesheet bob 2030-10-27': ['2030-10-27 01:30+01:00 to 2030-10-27 01:10+00:00 0h40'],
    },
  },
  lateness: {
    data: {
      shifts: [shift('a', 'ann', '03-31 00:55', '03-31 08:00'), shift('b', 'ann', '10-27 00:45', '10-27 08:00')],
      punches: [punch('in', '03-31 01:00'), punch('in', '10-27 01:05')],
    },
    reports: { 'late elm 2030-03-31': [], 'late elm 2030-10-27': ['b ann 0h20'] },
  },
  'the activity log': {
    data: {
      punches: [...worked('10-27 00:50', '10-27 01:20'), ...worked('10-27 23:30', '10-28 00:00')],
      alerts: [alert('x', '10-27 00:20', '10-27 01:20')],
    },
    reports: {
      'activity elm 2030-10-27': [
        '2030-10-27 01:20+01:00 x raised',
        '2030-10-27 01:50+01:00 ann in',
        '2030-10-27 01:20+00:00 ann out',
        '2030-10-27 01:20+00:00 x answered',
        '2030-10-27 23:30+00:00 ann in',
      ],
    },
  },
};

export const PAY: Record<string, Case> = {
  'a night of nine hours': {
    data: { punches: worked('10-26 21:00', '10-27 06:00') },
    reports: {
      'payslip ann 2030-10-27': ['basic 8h30 102.00', 'night 9h00 27.00', 'weekend 9h00 21.60', 'net 150.60'],
    },
  },
  'a night of seven and a half hours': {
    zone: LORD_HOWE,
    data: { punches: worked('10-05 10:30', '10-05 20:00') },
    reports: {
      'payslip ann 2030-10-06': ['basic 9h00 108.00', 'night 7h30 22.50', 'weekend 9h30 22.80', 'net 153.30'],
    },
  },
  'a holiday whose last hour is repeated': {
    zone: SANTIAGO,
    holidays: ['2030-04-06'],
    data: { punches: worked('04-07 02:00', '04-07 05:00') },
    reports: {
      'payslip ann 2030-04-06': [
        'basic 3h00 36.00',
        'night 3h00 9.00',
        'weekend 3h00 7.20',
        'holiday 2h00 24.00',
        'net 76.20',
      ],
    },
  },
  'a night across the date line': {
    zone: 'Pacific/Apia',
    data: {
      punches: [
        { staff: 'ann', kind: 'in', at: '2011-12-30T07:00Z' },
        { staff: 'ann', kind: 'out', at: '2011-12-30T18:00Z' },
      ],
    },
    reports: {
      'payslip ann 2011-12-29': ['basic 10h30 126.00', 'night 8h00 24.00', 'weekend 8h00 19.20', 'net 169.20'],
    },
  },
  'the end of the weekend and of a holiday': {
    holidays: ['2030-03-31'],
    data: { punches: [...worked('03-31 00:00', '03-31 02:00'), ...worked('03-31 22:00', '04-01 00:00')] },
    reports: {
      'payslip ann 2030-03-31': [
        'basic 4h00 48.00',
        'night 4h00 12.00',
        'weekend 3h00 7.20',
        'holiday 3h00 36.00',
        'net 103.20',
      ],
    },
  },
  'the end of the pay week': {
    zone: NEW_YORK,
    data: {
      punches: [
        ...worked('11-03 05:00', '11-03 07:00'),
        ...worked('11-04 04:30', '11-04 05:00'),
        ...worked('11-04 05:00', '11-04 06:00'),
      ],
    },
    reports: {
      'payslip ann 2030-11-03': ['basic 2h30 30.00', 'night 2h30 7.50', 'weekend 2h30 6.00', 'net 43.50'],
      'payslip ann 2030-11-04': ['basic 1h00 12.00', 'night 1h00 3.00', 'net 15.00'],
    },
  },
  'a week on call': {
    data: { rotations: rotation('03-25', '00:00', 7) },
    reports: {
      'payroll elm 2030-03-25': ['id,name,gross,expenses', 'ann,ann,250.50,0.00', 'bob,bob,0.00,0.00'],
      'payroll elm 2030-04-01': ['id,name,gross,expenses', 'ann,ann,0.00,0.00', 'bob,bob,252.00,0.00'],
    },
  },
  'agency bills': {
    data: {
      shifts: [shift('a', 'cat', '03-30 22:00', '03-31 05:05'), shift('b', 'cat', '10-26 22:00', '10-27 02:30')],
    },
    reports: { 'agency elm 2030-03-31': ['Relief a 7h15 87.00'], 'agency elm 2030-10-27': ['Relief b 4h30 54.00'] },
  },
  'days of leave and their notice': {
    data: {
      leave: [
        { staff: 'ann', first: '2030-03-30', last: '2030-04-01', asked: utc('03-01 09:00') },
        { staff: 'ann', first: '2030-04-08', last: '2030-04-08', asked: utc('03-25 00:00') },
        { staff: 'ann', first: '2030-11-04', last: '2030-11-04', asked: utc('10-20 23:30') },
      ],
    },
    reports: {
      'leave ann': ['2030-03-30 3d', '2030-04-08 1d', '2030-11-04 1d late'],
      'balance ann 2030-04-02': ['opening 0h00', 'accrued 0h00', 'taken 22h30', 'left -22h30'],
    },
  },
};

export const PLANNING: Record<string, Case> = {
  'a pattern with a length': {
    data: { patterns: [pattern('10-26', '10-27', { start: '20:00', minutes: 720 })] },
    reports: {
      'rota elm 2030-10-27': [
        'p/2030-10-26 ann 2030-10-26 20:00+01:00 to 2030-10-27 07:00+00:00 12h00',
        'p/2030-10-27 ann 2030-10-27 20:00+00:00 to 2030-10-28 08:00+00:00 12h00',
      ],
    },
  },
  'a pattern that starts at a skipped time': {
    zone: NEW_YORK,
    data: { patterns: [pattern('03-10', '03-11', { start: '02:30', end: '09:00' })] },
    reports: {
      'rota elm 2030-03-10': ['p/2030-03-10 ann 2030-03-10 03:30-04:00 to 2030-03-10 09:00-04:00 5h30'],
      'rota elm 2030-03-11': ['p/2030-03-11 ann 2030-03-11 02:30-04:00 to 2030-03-11 09:00-04:00 6h30'],
    },
  },
  'a pattern that ends at a skipped or repeated time': {
    data: { patterns: [pattern('03-30', '10-26', { every_days: 210, start: '18:00', end: '01:30' })] },
    reports: {
      'rota elm 2030-03-30': ['p/2030-03-30 ann 2030-03-30 18:00+00:00 to 2030-03-31 02:30+01:00 7h30'],
      'rota elm 2030-10-26': ['p/2030-10-26 ann 2030-10-26 18:00+01:00 to 2030-10-27 01:30+01:00 7h30'],
    },
  },
  'rest and overlaps': {
    data: {
      shifts: [
        shift('a', 'ann', '03-30 18:00', '03-30 21:00'),
        shift('b', 'ann', '03-31 07:00', '03-31 09:00'),
        shift('c', 'ann', '10-27 00:40', '10-27 01:10'),
        shift('d', 'ann', '10-27 00:50', '10-27 03:00'),
      ],
    },
    reports: { 'limits ann 2030-03-31': ['b rest 10h00'], 'limits ann 2030-10-27': ['d overlap c'] },
  },
  'hours in 24 hours': {
    data: {
      shifts: [shift('a', 'ann', '03-30 08:00', '03-30 18:00'), shift('b', 'ann', '03-31 04:30', '03-31 12:00')],
    },
    reports: { 'limits ann 2030-03-31': ['a load 13h30', 'b rest 10h30'] },
  },
  'cover on days of 23 and 25 hours': {
    data: { shifts: [shift('a', 'ann', '10-26 22:00', '10-27 01:00')] },
    reports: {
      'cover elm 2030-03-31': ['2030-03-31 00:00+00:00 0', ...emptyHours('03-31', 2, '00+01:00')],
      'cover elm 2030-10-27': [
        '2030-10-27 00:00+01:00 1',
        '2030-10-27 01:00+01:00 1',
        ...emptyHours('10-27', 1, '00+00:00'),
      ],
    },
  },
  'cover on a day of 24 and a half hours': {
    zone: LORD_HOWE,
    data: {},
    reports: {
      'cover elm 2030-04-07': [
        '2030-04-07 00:00+11:00 0',
        '2030-04-07 01:00+11:00 0',
        ...emptyHours('04-07', 1, '30+10:30'),
      ],
    },
  },
  'a midnight that is skipped or repeated': {
    zone: HAVANA,
    data: { shifts: [shift('a', 'ann', '11-03 04:30', '11-03 05:30')] },
    reports: {
      'gaps elm 2030-03-09': ['2030-03-09 00:00-05:00 to 2030-03-10 01:00-04:00 24h00'],
      'cover elm 2030-03-10': emptyHours('03-10', 1, '00-04:00'),
      'gaps elm 2030-11-03': [
        '2030-11-03 00:00-04:00 to 2030-11-03 00:30-04:00 0h30',
        '2030-11-03 00:30-05:00 to 2030-11-04 00:00-05:00 23h30',
      ],
    },
  },
  gaps: {
    data: {
      shifts: [shift('a', 'ann', '10-26 20:00', '10-27 00:30'), shift('b', 'bob', '10-27 01:30', '10-27 22:00')],
    },
    reports: {
      'gaps elm 2030-10-27': [
        '2030-10-27 01:30+01:00 to 2030-10-27 01:30+00:00 1h00',
        '2030-10-27 22:00+00:00 to 2030-10-28 00:00+00:00 2h00',
      ],
    },
  },
  'the order and the notice of offers': {
    data: {
      shifts: [shift('s', 'ann', '10-29 01:10', '10-29 08:00')],
      offers: [offer('bob', '10-27 01:10'), offer('cat', '10-27 00:50'), offer('bob', '10-27 01:11')],
    },
    reports: { 'swap s': ['cat accepted', 'bob taken', 'bob too late'] },
  },
  reminders: {
    data: {
      shifts: [shift('a', 'ann', '03-31 11:00', '03-31 15:00'), shift('b', 'ann', '10-27 01:30', '10-27 09:00')],
      patterns: [pattern('03-31', '03-31', { start: '02:15', minutes: 60 })],
    },
    reports: {
      'reminders ann 2030-03-31': [
        'p/2030-03-31 2030-03-30 18:00+00:00',
        'p/2030-03-31 2030-03-30 22:15+00:00',
        'a 2030-03-30 18:00+00:00',
        'a 2030-03-31 09:00+01:00',
      ],
      'reminders ann 2030-10-27': ['b 2030-10-26 18:00+01:00', 'b 2030-10-26 22:30+01:00'],
    },
  },
  'reminders where the last hour of a day is repeated': {
    zone: SANTIAGO,
    data: {
      shifts: [shift('a', 'ann', '04-07 05:30', '04-07 09:00'), shift('b', 'ann', '04-07 04:45', '04-07 05:00')],
    },
    reports: {
      'reminders ann 2030-04-07': [
        'b 2030-04-06 18:00-03:00',
        'b 2030-04-06 22:45-03:00',
        'a 2030-04-06 18:00-03:00',
        'a 2030-04-06 22:30-03:00',
      ],
    },
  },
  'the calendar': {
    zone: NEW_YORK,
    data: { shifts: [shift('a', 'ann', '11-03 04:30', '11-03 06:30')] },
    reports: {
      'calendar ann 2030-11-03': [
        'BEGIN:VCALENDAR',
        'VERSION:2.0',
        'BEGIN:VEVENT',
        'UID:a',
        'DTSTART:20301103T043000Z',
        'DTEND:20301103T063000Z',
        'SUMMARY:elm',
        'END:VEVENT',
        'END:VCALENDAR',
      ],
    },
  },
};

export const CARE: Record<string, Case> = {
  'a handover months after the change': {
    data: { rotations: rotation('01-07', '09:00', 7) },
    reports: { 'oncall elm 2030-06-10T07:59Z': ['bob'], 'oncall elm 2030-06-10T08:00Z': ['ann'] },
  },
  'a handover at a repeated time': {
    data: { rotations: rotation('10-26', '01:30', 1) },
    reports: {
      'oncall elm 2030-10-27T00:29Z': ['ann'],
      'oncall elm 2030-10-27T01:10Z': ['bob'],
      'oncall elm 2030-10-28T01:29Z': ['bob'],
      'oncall elm 2030-10-28T01:30Z': ['ann'],
    },
  },
  'a rotation that begins at a skipped time': {
    data: { rotations: rotation('03-31', '01:30', 3) },
    reports: {
      'duties elm 2030-03-31': ['ann 2030-03-31 02:30+01:00 to 2030-04-01 00:00+01:00'],
      'duties elm 2030-04-01': [
        'ann 2030-04-01 00:00+01:00 to 2030-04-03 01:30+01:00',
        'bob 2030-04-03 01:30+01:00 to 2030-04-06 01:30+01:00',
        'ann 2030-04-06 01:30+01:00 to 2030-04-08 00:00+01:00',
      ],
    },
  },
  'overrides and pages': {
    data: {
      rotations: rotation(
        '10-21',
        '09:00',
        14,
        span('bob', '10-27 00:50', '10-27 03:00'),
        span('cat', '10-27 01:05', '10-27 01:20'),
      ),
      alerts: [alert('x', '10-27 00:40')],
    },
    reports: {
      'pages elm 2030-10-27': [
        'x 2030-10-27 01:40+01:00 ann',
        'x 2030-10-27 01:55+01:00 bob',
        'x 2030-10-27 01:10+00:00 cat',
        'x 2030-10-27 01:25+00:00 bob',
      ],
    },
  },
  'the time to an answer': {
    zone: NEW_YORK,
    data: { alerts: [alert('x', '11-03 06:10', '11-03 06:14'), alert('y', '11-03 05:55', '11-03 06:05')] },
    reports: { 'responses elm 2030-11-03': ['y 10', 'x 4', 'median 7'] },
  },
  'welfare rounds': {
    data: {
      rounds: [
        { resident: 'r', site: 'elm', first: utc('10-20 00:50'), every: 720, done: ['01:30', '00:40'].map(onTheDay) },
        { resident: 's', site: 'elm', first: utc('10-27 01:40'), every: 1330, done: ['01:25', '00:40'].map(onTheDay) },
      ],
    },
    reports: {
      'rounds elm 2030-10-27': [
        'r 2030-10-27 01:50+01:00 met',
        'r 2030-10-27 12:50+00:00 missed',
        's 2030-10-27 01:40+00:00 met',
        's 2030-10-27 23:50+00:00 missed',
      ],
    },
  },
  'doses that are due': {
    data: { prescriptions: chart({ times: ['01:30', '02:15'] }, '03-31 00:20', '10-27 01:45') },
    reports: {
      'doses elm 2030-03-31': ['r d 2030-03-31 02:15+01:00 given', 'r d 2030-03-31 02:30+01:00 missed'],
      'doses elm 2030-10-27': ['r d 2030-10-27 01:30+01:00 missed', 'r d 2030-10-27 02:15+00:00 given'],
    },
  },
  'a dose that comes too soon': {
    data: { prescriptions: chart({ gap: 240 }, '10-27 00:30', '10-27 01:30', '10-27 01:30') },
    reports: { 'warnings elm 2030-10-27': ['r d 2030-10-27 01:30+00:00 after 1h00'] },
  },
  'doses in 24 hours': {
    data: { prescriptions: chart({ most: 1 }, '03-30 08:00', '03-31 07:30', '10-26 07:30', '10-27 07:30') },
    reports: { 'warnings elm 2030-03-31': ['r d 2030-03-31 08:30+01:00 2 in 24h'], 'warnings elm 2030-10-27': [] },
  },
};

function onTheDay(time: string): string {
  return utc(`10-27 ${time}`);
}
