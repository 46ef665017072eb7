cat >> playlist.js <<'JS'

module.exports.trimTrack = (tracks, position, limit) =>
  edit(tracks, position, (copy, index) => {
    if (copy[index].seconds > limit) copy[index].seconds = limit;
  });
JS
