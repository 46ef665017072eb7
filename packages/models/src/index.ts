export { endpointHashOf } from './endpoints/endpoint-hash.ts';
export { EXAMPLE_MODELS } from './example-models.ts';
export { modelSpecOf, splitModel } from './model-names.ts';
export { assertPricesKnown, loadPrices, pricerFor } from './prices.ts';
export {
  commonProtocol,
  type ModelRoute,
  missingVariables,
  providerNames,
  providerOfModel,
  resolveModel,
  resolveProvider,
} from './providers.ts';
