function indexOf(tracks, position) {
  if (position < 1 || position > tracks.length) throw new RangeError(`There is no track ${position}`);
  return position - 1;
}

exports.removeTrack = (tracks, position) => tracks.toSpliced(indexOf(tracks, position), 1);
