function indexOf(tracks, position) {
  if (!tracks[position - 1]) throw new RangeError(`There is no track ${position}`);
  return position - 1;
}

exports.removeTrack = (tracks, position) => tracks.toSpliced(indexOf(tracks, position), 1);

exports.totalSeconds = (tracks) => tracks.reduce((sum, { seconds }) => sum + seconds, 0);

exports.trimTrack = (tracks, position, limit) => {
  const index = indexOf(tracks, position);
  const track = { ...tracks[index], seconds: Math.min(tracks[index].seconds, limit) };
  return tracks.with(index, track);
};
