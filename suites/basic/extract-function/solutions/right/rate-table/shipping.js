export const FREE_FROM = 10000;

const BANDS = [
  { upTo: 500, price: () => 390 },
  { upTo: 2000, price: () => 690 },
  { upTo: Infinity, price: (grams) => 690 + Math.ceil((grams - 2000) / 1000) * 150 },
];

export const weightOf = (items) => items.reduce((sum, { grams, count }) => sum + grams * count, 0);

export const shippingCost = (grams, zone) => {
  const price = BANDS.find(({ upTo }) => grams <= upTo).price(grams);
  return zone === 'abroad' ? price * 2 + 250 : price;
};
