import { currencyOf } from './currencies.js';

const STYLES = {
  en: { point: '.', thousands: ',', place: (symbol, number) => `${symbol}${number}` },
  de: { point: ',', thousands: '.', place: (symbol, number) => `${number} ${symbol}` },
  'de-AT': { point: ',', thousands: '.', place: (symbol, number) => `${symbol} ${number}` },
  fr: { point: ',', thousands: ' ', place: (symbol, number) => `${number} ${symbol}` },
};

function formatter({ symbol, digits }, locale) {
  const { point, thousands, place } = STYLES[locale] ?? STYLES[locale.slice(0, 2)] ?? STYLES.en;
  return (amount) => {
    const figures = String(amount).padStart(digits + 1, '0');
    const whole = figures.slice(0, figures.length - digits).replace(/\B(?=(\d{3})+$)/g, thousands);
    return place(symbol, digits > 0 ? `${whole}${point}${figures.slice(-digits)}` : whole);
  };
}

export function createFormats(shop) {
  const formatters = new Map();
  return {
    money(amount, { currency, locale }) {
      const key = `${currency} ${locale.slice(0, 2)}`;
      if (!formatters.has(key)) formatters.set(key, formatter(currencyOf(shop, currency), locale));
      return formatters.get(key)(amount);
    },
  };
}
