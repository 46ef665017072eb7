function indexOf(tracks, position) {
  if (!tracks[position - 1]) throw new RangeError(`There is no track ${position}`);
  return position - 1;
}

exports.removeTrack = (tracks, position) => tracks.toSpliced(indexOf(tracks, position), 1);
