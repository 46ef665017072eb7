class NoSuchTrack extends RangeError {
  name = 'NoSuchTrack';
}

function edit(tracks, position, change) {
  const copy = tracks.map((track) => structuredClone(track));
  if (!(position - 1 in copy)) throw new NoSuchTrack();
  change(copy, position - 1);
  return copy;
}

module.exports = {
  removeTrack: (tracks, position) => edit(tracks, position, (copy, index) => copy.splice(index, 1)),
};
