import { setFlagsFromString } from 'node:v8';

/**
 * For a process that serves all night. Where memory is plentiful, V8 lets the heap grow to four times what is live
 * before it collects, so the peak would be mostly garbage. This allows half as much again, and sets no ceiling.
 */
export function keepHeapSmall(): void {
  setFlagsFromString('--heap-growing-percent=50');
}
