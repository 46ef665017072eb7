// files/docs/promotions.md, read literally and unit by unit. It shares no code with the reference, so each tests the other.
import type { Entry, Order, Product, Promotion, Shop, Target } from './model.ts';

type Charge = { discounts: Record<string, number>; net: number; tax: number };
type Line = Charge & Entry & { unit_price: number };
type Unit = { line: Line; price: number };
type Priced = { lines: Line[]; shipping: Charge & { fee: number }; applied: string[]; total: number };

const ALL = 10_000;
const STATUSES = ['applied', 'outbid', 'no_effect', 'used_up', 'not_eligible', 'inactive'];

const sum = (numbers: number[]): number => numbers.reduce((a, b) => a + b, 0);
const plain = (code: string): string => code.replace(/[ -]/g, '').toUpperCase();
const skuOf = (text: string): string => text.trim().toUpperCase();
const byText = (a: string, b: string): number => Number(a > b) - Number(a < b);
const productOf = (shop: Shop, { sku }: Entry): Product => shop.products[sku] as Product;
const costIn = (line: Line, units: Unit[]): number => units.filter((one) => one.line === line).length * line.unit_price;

function share(amount: number, rate: number): number {
  const [whole, rest] = [Math.floor((amount * rate) / ALL), (amount * rate) % ALL];
  return whole + (rest === ALL / 2 ? whole % 2 : Number(rest > ALL / 2));
}

function allocate(amount: number, weights: number[]): number[] {
  const total = sum(weights);
  if (total === 0) return weights;
  const parts = weights.map((weight) => ({
    part: Math.floor((amount * weight) / total),
    rest: (amount * weight) % total,
  }));
  const lucky = parts.toSorted((a, b) => b.rest - a.rest).slice(0, amount - sum(parts.map(({ part }) => part)));
  return parts.map((one) => one.part + Number(lucky.includes(one)));
}

function isIn(shop: Shop, line: Entry, categories: string[] = []): boolean {
  const reaches = (name?: string | null): boolean =>
    !!name && (categories.includes(name) || reaches(shop.categories[name]));
  return productOf(shop, line).categories.some(reaches);
}

function targets(shop: Shop, line: Line, { skus, categories, except_skus, except_categories }: Target = {}): boolean {
  const isNamed = (list: string[] = []): boolean => list.map(skuOf).includes(line.sku);
  const included = !(skus || categories) || isNamed(skus) || isIn(shop, line, categories);
  const excepted = isNamed(except_skus) || (isIn(shop, line, except_categories) && !isNamed(skus));
  return included && !excepted && !isIn(shop, line, ['gift-cards']);
}

function refusal(shop: Shop, { placed_at, customer }: Order, promotion: Promotion): string | undefined {
  const { hours: [start, end] = ['00:00', '24:00'], groups, weekdays, max_uses = Infinity } = promotion;
  const local = new Date(Date.parse(placed_at) + shop.utc_offset_minutes * 60_000);
  const time = local.toISOString().slice(11, 16);
  if (end <= start && time < end) local.setUTCDate(local.getUTCDate() - 1);
  const day = local.toISOString().slice(0, 10);
  const inHours = end <= start ? time >= start || time < end : time >= start && time < end;
  const inDays = day >= (promotion.from ?? day) && day <= (promotion.until ?? day);
  if (!inHours || !inDays || weekdays?.includes(local.getUTCDay() || 7) === false) return 'inactive';
  if (groups && !groups.some((group) => customer.groups?.includes(group))) return 'not_eligible';
  return (customer.uses?.[promotion.id] ?? 0) >= max_uses ? 'used_up' : undefined;
}

function bundles(
  shop: Shop,
  promotion: Promotion,
  lines: Line[],
  free: Unit[],
): [claimed: Unit[], discounts: number[]] {
  const { parts = [], price = 0, max_times = Infinity } = promotion;
  const claimed: Unit[] = [];
  let discounts = lines.map(() => 0);
  for (let made = 0; made < max_times; made++) {
    const taken: Unit[] = [];
    for (const { target, quantity } of parts) {
      const left = free.filter((unit) => !claimed.includes(unit) && !taken.includes(unit));
      taken.push(...left.filter(({ line }) => targets(shop, line, target)).slice(0, quantity));
    }
    const costs = lines.map((line) => costIn(line, taken));
    if (taken.length < sum(parts.map(({ quantity }) => quantity)) || sum(costs) <= price) break;
    discounts = allocate(sum(costs) - price, costs).map((part, index) => part + (discounts[index] ?? 0));
    claimed.push(...taken);
  }
  return [claimed, discounts];
}

function onUnits(
  shop: Shop,
  promotion: Promotion,
  lines: Line[],
  free: Unit[],
): [claimed: Unit[], discounts: number[]] {
  const { kind, rate = ALL, off = 0, buy = 0, get = 1, max_units, max_times = Infinity } = promotion;
  if (kind === 'bundle') return bundles(shop, promotion, lines, free);
  const units = free.filter(({ line }) => targets(shop, line, promotion.target));
  const size = buy + get;
  const claimed = units.slice(
    0,
    kind === 'multibuy' ? Math.min(max_times, Math.floor(units.length / size)) * size : max_units,
  );
  const cheap = claimed.filter((_, index) => index % size >= buy);
  const offIn = (line: Line): number => sum(cheap.map((unit) => (unit.line === line ? Math.min(off, unit.price) : 0)));
  return [claimed, lines.map((line) => (kind === 'amount' ? offIn(line) : share(costIn(line, cheap), rate)))];
}

function spread(amount: number, nets: number[], headrooms: number[]): number[] {
  const parts = allocate(
    amount,
    nets.map((net, index) => (headrooms[index] ? net : 0)),
  );
  const fixed = headrooms.map((headroom, index) => ((parts[index] ?? 0) > headroom ? headroom : 0));
  if (sum(fixed) === 0) return parts;
  const others = spread(
    amount - sum(fixed),
    nets,
    headrooms.map((headroom, index) => (fixed[index] ? 0 : headroom)),
  );
  return others.map((part, index) => part + (fixed[index] ?? 0));
}

function runPromotions(shop: Shop, order: Order, promotions: Promotion[], lines: Line[], shipping: Charge): string[] {
  const stage = ({ kind }: Promotion): number => ['spend', 'shipping'].indexOf(kind);
  const headroom = (line: Line): number => Math.max(0, line.net - line.quantity * (productOf(shop, line).floor ?? 0));
  const unitIds = promotions.filter((one) => stage(one) < 0).map(({ id }) => id);
  let free = lines
    .flatMap((line) => Array.from({ length: line.quantity }, () => ({ line, price: line.unit_price })))
    .sort((a, b) => b.price - a.price);
  const ordered = promotions.toSorted(
    (a, b) => stage(a) - stage(b) || (b.priority ?? 0) - (a.priority ?? 0) || byText(a.id, b.id),
  );
  return ordered.flatMap((promotion) => {
    const { id, kind, max_discount: most = Infinity, tiers = [] } = promotion;
    const take = (charges: Charge[], amounts: number[]): string[] => {
      for (const [index, charge] of charges.entries()) {
        const amount = amounts[index] ?? 0;
        if (amount > 0) charge.discounts[id] = amount;
        charge.net -= amount;
      }
      return sum(amounts) > 0 ? [id] : [];
    };
    const chosen = lines
      .filter((line) => targets(shop, line, promotion.target))
      .filter(({ discounts }) => !promotion.full_price_only || !unitIds.some((other) => other in discounts));
    const nets = chosen.map(({ net }) => net);
    if (kind === 'shipping') {
      const { methods = [order.shipping], min_spend = 0, rate = ALL } = promotion;
      const isMet = chosen.length > 0 && sum(nets) >= min_spend && methods.includes(order.shipping);
      return take([shipping], [isMet ? Math.min(most, share(shipping.net, rate)) : 0]);
    }
    if (kind === 'spend') {
      const [tier] = tiers.filter(({ spend }) => spend <= sum(nets)).sort((a, b) => b.spend - a.spend);
      const amount =
        share(sum(nets), tier?.rate ?? 0) + (tier?.off ?? 0) * (tier?.repeat ? Math.floor(sum(nets) / tier.spend) : 1);
      return take(chosen, spread(Math.min(amount, most, sum(chosen.map(headroom))), nets, chosen.map(headroom)));
    }
    const [claimed, wanted] = onUnits(shop, promotion, lines, free);
    const cut = lines.map((line, index) => Math.min(wanted[index] ?? 0, headroom(line)));
    const amounts = sum(cut) > most ? allocate(most, cut) : cut;
    if (sum(amounts) > 0) free = free.filter((unit) => !claimed.includes(unit));
    return take(lines, amounts);
  });
}

function linesOf(shop: Shop, entries: Entry[]): Line[] {
  const counts = new Map<string, number>();
  for (const { sku, quantity } of entries) counts.set(skuOf(sku), (counts.get(skuOf(sku)) ?? 0) + quantity);
  return [...counts].flatMap(([sku, quantity]) => {
    const { price, breaks = [] } = productOf(shop, { sku, quantity });
    const unit_price = breaks.findLast(([least]) => quantity >= least)?.[1] ?? price;
    return quantity > 0 ? { sku, quantity, unit_price, discounts: {}, net: unit_price * quantity, tax: 0 } : [];
  });
}

function priced(shop: Shop, order: Order, entries: Entry[], promotions: Promotion[], original?: Priced): Priced {
  const lines = linesOf(shop, entries);
  const goods = lines.filter((line) => !isIn(shop, line, ['gift-cards']));
  const { base = 0, per_kg = 0 } = shop.shipping[order.shipping] ?? {};
  const kg = Math.ceil(sum(goods.map((line) => productOf(shop, line).grams * line.quantity)) / 1000);
  const fee = original?.shipping.fee ?? (goods.length > 0 ? base + per_kg * kg : 0);
  const shipping = { fee, discounts: {}, net: fee, tax: 0 };
  const applied = runPromotions(shop, order, promotions, lines, shipping);
  const rateOf = (line: Line): number =>
    order.customer.tax_exempt || isIn(shop, line, ['gift-cards'])
      ? 0
      : (shop.tax_rates[productOf(shop, line).tax] ?? 0);
  for (const [index, line] of lines.entries()) {
    const nets = lines.map((other) => (rateOf(other) === rateOf(line) ? other.net : 0));
    line.tax = allocate(share(sum(nets), rateOf(line)), nets)[index] ?? 0;
  }
  shipping.tax = share(
    shipping.net,
    Math.max(0, ...(original?.lines ?? lines).filter(({ net }) => net > 0).map(rateOf)),
  );
  return { lines, shipping, applied, total: sum([...lines, shipping].map(({ net, tax }) => net + tax)) };
}

export function quote(shop: Shop, order: Order): Priced & { codes: { code: string; status: string }[] } {
  const { promotions = [] } = shop;
  const codes = (order.codes ?? []).filter((code, index, all) => all.map(plain).indexOf(plain(code)) === index);
  const open = promotions.filter(
    (one) => (one.code === undefined || codes.map(plain).includes(plain(one.code))) && !refusal(shop, order, one),
  );
  const common = open.filter(({ alone, exclusive }) => !alone && !exclusive);
  let choices = [common];
  for (const name of new Set(open.flatMap(({ exclusive }) => exclusive ?? []))) {
    const rivals = open.filter(({ exclusive }) => exclusive === name);
    choices = choices.flatMap((choice) => [choice, ...rivals.map((rival) => [...choice, rival])]);
  }
  for (const one of open.filter(({ alone }) => alone))
    choices.push([one, ...common.filter(({ kind }) => kind === 'shipping')]);
  const ids = ({ applied }: Priced): string => applied.toSorted().join('\n');
  const best = choices
    .map((choice) => priced(shop, order, order.lines, choice))
    .sort((a, b) => a.total - b.total || a.applied.length - b.applied.length || byText(ids(a), ids(b)))[0] as Priced;
  const statusOf = (one: Promotion): string => {
    if (best.applied.includes(one.id)) return 'applied';
    return (
      refusal(shop, order, one) ?? (priced(shop, order, order.lines, [one]).applied.length > 0 ? 'outbid' : 'no_effect')
    );
  };
  const statusesOf = (code: string): string[] =>
    promotions.filter((one) => one.code !== undefined && plain(one.code) === plain(code)).map(statusOf);
  return {
    ...best,
    codes: codes.map((code) => ({ code, status: STATUSES.find((one) => statusesOf(code).includes(one)) ?? 'unknown' })),
  };
}

/** Undefined if more comes back than was kept. */
export function refunds(shop: Shop, order: Order, returns: Entry[][]): number[] | undefined {
  const original = quote(shop, order);
  const applied = (shop.promotions ?? []).filter(({ id }) => original.applied.includes(id));
  const entries = [...order.lines];
  const amounts: number[] = [];
  for (const parcel of returns) {
    entries.push(...parcel.map(({ sku, quantity }) => ({ sku, quantity: -quantity })));
    const kept = priced(shop, order, entries, applied, original);
    if (sum(kept.lines.map(({ quantity }) => quantity)) > sum(entries.map(({ quantity }) => quantity)))
      return undefined;
    amounts.push(Math.max(0, original.total - sum(amounts) - (kept.lines.length > 0 ? kept.total : 0)));
  }
  return amounts;
}
