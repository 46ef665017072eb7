// What the charts use of Observable Plot. It takes long to load, so `Chart` imports this only when it has something to draw.
export { areaY, dot, line, plot, ruleX, scale, text } from '@observablehq/plot';
