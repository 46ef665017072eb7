export { Service } from './service.ts';
export { Site } from './site.ts';
