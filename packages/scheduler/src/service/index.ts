export { createApi } from './api.ts';
export { Service } from './service.ts';
