cat >> playlist.js <<'JS'

module.exports.totalSeconds = function (tracks) {
  let total = 0;
  for (const track of tracks) total += track.seconds;
  return total;
};
JS
