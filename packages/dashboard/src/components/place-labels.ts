/** A dot's centre in pixels, and its label. */
export interface Dot {
  x: number;
  y: number;
  text: string;
}

interface Box {
  left: number;
  right: number;
  top: number;
  bottom: number;
}

/** A label is taken to be this large. The width is generous for a font of 12 px. */
const [CHAR_PX, LINE_PX] = [7.5, 14];
const DOT_RADIUS_PX = 6;

/** The places for a label, best first, as options of Plot's text mark. */
export const LABEL_PLACES = [
  { dx: 10, dy: 0, textAnchor: 'start' },
  { dx: -10, dy: 0, textAnchor: 'end' },
  { dx: 0, dy: -15, textAnchor: 'middle' },
  { dx: 0, dy: 15, textAnchor: 'middle' },
] as const;
type Place = (typeof LABEL_PLACES)[number];

function boxAround(x: number, y: number, width: number, height: number): Box {
  return { left: x - width / 2, right: x + width / 2, top: y - height / 2, bottom: y + height / 2 };
}

function labelBox({ x, y, text }: Dot, { dx, dy }: Place): Box {
  const width = CHAR_PX * text.length;
  return boxAround(x + dx + (Math.sign(dx) * width) / 2, y + dy, width, LINE_PX);
}

function overlap(a: Box, b: Box): boolean {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

/** Gives each dot, in order, the first place within `area` where its label covers no dot and no other label, if any. */
export function placeLabels(dots: Dot[], area: Box): (Place | undefined)[] {
  const taken = dots.map(({ x, y }) => boxAround(x, y, 2 * DOT_RADIUS_PX, 2 * DOT_RADIUS_PX));
  const isFree = (box: Box): boolean =>
    box.left >= area.left &&
    box.right <= area.right &&
    box.top >= area.top &&
    box.bottom <= area.bottom &&
    !taken.some((other) => overlap(box, other));
  return dots.map((dot) => {
    const place = LABEL_PLACES.find((one) => isFree(labelBox(dot, one)));
    if (place) taken.push(labelBox(dot, place));
    return place;
  });
}
