// The shapes of files/docs/promotions.md.
export interface Target {
  skus?: string[];
  categories?: string[];
  except_skus?: string[];
  except_categories?: string[];
}

export type Kind = 'percent' | 'amount' | 'multibuy' | 'bundle' | 'spend' | 'shipping';

export interface Promotion {
  id: string;
  kind: Kind;
  code?: string;
  from?: string;
  until?: string;
  weekdays?: number[];
  hours?: [string, string];
  groups?: string[];
  max_uses?: number;
  target?: Target;
  priority?: number;
  max_discount?: number;
  exclusive?: string;
  alone?: boolean;
  rate?: number;
  off?: number;
  max_units?: number;
  buy?: number;
  get?: number;
  max_times?: number;
  parts?: { target?: Target; quantity: number }[];
  price?: number;
  tiers?: { spend: number; rate?: number; off?: number; repeat?: boolean }[];
  full_price_only?: boolean;
  min_spend?: number;
  methods?: string[];
}

export interface Product {
  price: number;
  floor?: number;
  breaks?: [least: number, price: number][];
  categories: string[];
  tax: string;
  grams: number;
}

export interface Shop {
  utc_offset_minutes: number;
  categories: Record<string, string | null>;
  products: Record<string, Product>;
  tax_rates: Record<string, number>;
  shipping: Record<string, { base: number; per_kg: number }>;
  promotions?: Promotion[];
}

export type Entry = { sku: string; quantity: number };

export interface Order {
  placed_at: string;
  customer: { groups?: string[]; uses?: Record<string, number>; tax_exempt?: boolean };
  lines: Entry[];
  shipping: string;
  codes?: string[];
}
