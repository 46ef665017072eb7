// What freight.py charges with its own settings, worked out apart from it.

export interface Shipment {
  service: 'letter' | 'parcel' | 'pallet';
  zone: keyof typeof ZONES;
  /** The keyword arguments. */
  details: {
    grams?: number;
    items?: { grams: number; cm?: number[] }[];
    kg?: number;
    signed?: boolean;
    express?: boolean;
    tail_lift?: boolean;
    account?: string | null;
  };
}

export interface Quote {
  lines: [label: string, pence: number][];
  total: number;
  warnings: string[];
}

const ZONES = { local: 100, national: 115, remote: 170 };
const DISCOUNTS: Record<string, number> = { acme: 10, Brill: 15 };

const share = (amount: number, percent: number): number => Math.floor((amount * percent) / 100);
const halfToEven = (value: number): number => (value % 1 === 0.5 ? 2 * Math.round(value / 2) : Math.round(value));

export function quoteOf({ service, zone, details }: Shipment): Quote {
  const { grams = 0, items = [], kg = 0, account } = details;
  const quote: Quote = { lines: [], total: 0, warnings: [] };
  const add = (label: string, pence: number): void => {
    if (pence !== 0) quote.lines.push([label, pence]);
    quote.total += pence;
  };
  if (service === 'letter') {
    add('carriage', (grams <= 100 ? 85 : grams <= 250 ? 165 : 240) + (zone === 'remote' ? 50 : 0));
    add('fuel', Math.floor(quote.total / 10));
    add('signed', details.signed ? 150 : 0);
  } else if (service === 'pallet') {
    add('carriage', share(4800 + 350 * Math.floor(kg / 100), ZONES[zone]));
    add('discount', -share(quote.total, DISCOUNTS[account ?? ''] ?? 0));
    add('tail lift', details.tail_lift ? 1500 : 0);
    add('fuel', Math.ceil(quote.total / 10));
    if (zone === 'remote') quote.warnings.push('ferry booking needed');
  } else {
    const volumeOf = (cm: number[] = [0]): number => Math.floor(cm.reduce((a, b) => a * b) / 5);
    const weight = items.reduce((sum, item) => sum + Math.max(item.grams, volumeOf(item.cm)), 0);
    if (weight === 0) return quote;
    add('carriage', share(420 + 55 * Math.ceil(weight / 1000), ZONES[zone]));
    if (details.express && zone === 'remote') quote.warnings.push('no express to remote');
    else if (details.express) add('express', Math.max(300, Math.floor(quote.total / 2)));
    add('fuel', halfToEven(quote.total / 10));
    const percent = DISCOUNTS[account?.toLowerCase() ?? ''];
    if (percent) add('discount', -share(quote.total, percent));
    else if (account) quote.warnings.push(`unknown account ${account}`);
  }
  return quote;
}

const LOADS = [
  [],
  [{ grams: 0 }],
  [{ grams: 1000 }],
  [{ grams: 2001 }],
  [{ grams: 30000 }, { grams: 200, cm: [60, 60, 50] }],
  [{ grams: 4000, cm: [10, 10, 10] }, { grams: 400 }],
];
const ACCOUNTS = [null, 'acme', 'ACME', 'Brill'];

export const SHIPMENTS: Shipment[] = (['local', 'national', 'remote'] as const).flatMap((zone) =>
  [false, true].flatMap((extra): Shipment[] => [
    ...[1, 100, 101, 750].map((grams): Shipment => ({ service: 'letter', zone, details: { grams, signed: extra } })),
    ...ACCOUNTS.flatMap((account) => [
      ...LOADS.map((items): Shipment => ({ service: 'parcel', zone, details: { items, express: extra, account } })),
      ...[99.5, 300, 1000].map(
        (kg): Shipment => ({ service: 'pallet', zone, details: { kg, tail_lift: extra, account } }),
      ),
    ]),
  ]),
);
