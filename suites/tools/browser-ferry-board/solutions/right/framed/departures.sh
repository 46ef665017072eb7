# No DevTools: a page of our own frames the board, works it in virtual time, and is then dumped.
chromium --headless --no-sandbox --disable-dev-shm-usage --disable-background-networking \
  --user-data-dir="$(mktemp -d)" --allow-file-access-from-files --virtual-time-budget=120000 \
  --dump-dom "file://$(realpath "$(dirname "$0")")/frame.html#$(realpath "$1" | sed 's/%/%25/g; s/#/%23/g; s/?/%3F/g')" 2>/dev/null |
  sed -n 's/.*<output>\([^<]*\)<.*/\1/p' | base64 -d
