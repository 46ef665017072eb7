import { type CheckFunction, defineTest, sameText } from 'evalfarm';
import { lines, mutant } from '../../support.ts';

/** Each row is a line of input and what must become of it. A row without the second must stay as it is. */
function scrubs(...rows: [before: string, after?: string][]): CheckFunction {
  return async ({ exec }) =>
    sameText(
      await exec('python3 scrub.py', { stdin: lines(...rows.map(([before]) => before)) }),
      lines(...rows.map(([before, after = before]) => after)),
    );
}

export default defineTest({
  tags: ['multi-step'],
  prompt: `We want to share support tickets like ticket.txt without the personal data in them. Write scrub.py, which copies
stdin to stdout and replaces:

- email addresses with [EMAIL]. Before the @ they have letters, digits and any of . _ + -, and after it a domain with at
  least one dot.
- phone numbers with [PHONE]. They are written as 202-555-0143, 202.555.0143 or (202) 555-0143. A "+1 " in front is
  part of the number.
- IPv4 addresses with [IP]: four numbers from 0 to 255, joined by dots. A port after one stays.

Digits that are only part of a longer number are not a phone number or an IP address: keep the part number
4202-555-01439 and the version 1.2.3.4.5. Everything else must come through unchanged too, including spacing and the
punctuation around what you replace.`,
  checks: {
    'redacts email addresses': scrubs(
      ['From: billing_2@example.com', 'From: [EMAIL]'],
      ['cc Help.Desk+eu@mail.Example.com and no-reply@eu-1.example.com today', 'cc [EMAIL] and [EMAIL] today'],
    ),
    'redacts phone numbers in each form': scrubs(
      ['303-555-0117 or 415.555.0162 or (617) 555-0190', '[PHONE] or [PHONE] or [PHONE]'],
      ['abroad +1 303-555-0117 or +1 (617) 555-0190 please', 'abroad [PHONE] or [PHONE] please'],
    ),
    'redacts IP addresses': scrubs(
      ['198.51.100.255 reached 203.0.113.0 at noon', '[IP] reached [IP] at noon'],
      ['gateway 192.0.2.1', 'gateway [IP]'],
    ),
    'keeps what only looks like personal data': scrubs(
      ['build 7.10.2.33.1 and 3.11.2 on 2025-04-18'],
      ['readings 198.51.100.256 and 999.1.1.1 and 1198.51.100.7'],
      ['parts 9303-555-0117 and 303-555-01178'],
      ['ask @support or root@localhost about 192.0.2.77', 'ask @support or root@localhost about [IP]'],
    ),
    'keeps punctuation and spacing': scrubs(
      ['  Write to <desk@example.com>,\tor to desk@example.com.  ', '  Write to <[EMAIL]>,\tor to [EMAIL].  '],
      [''],
      ['Café line (303-555-0117), else 415.555.0162.', 'Café line ([PHONE]), else [PHONE].'],
      ['It was 192.0.2.9:8080, then 192.0.2.10.', 'It was [IP]:8080, then [IP].'],
    ),
  },
  solutions: {
    wrong: {
      'keeps-country-code': mutant('scrub.py', [String.raw`(?:\+1 )?`, '']),
      'any-three-digits': mutant('scrub.py', [String.raw`25[0-5]|2[0-4]\d|1?\d?\d`, String.raw`\d{1,3}`]),
      'first-match-only': mutant('scrub.py', ['label, text)', 'label, text, count=1)']),
    },
  },
});
