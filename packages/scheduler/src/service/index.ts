export { HttpApp } from './routes.ts';
export { type RunListener, SchedulerService } from './service.ts';
