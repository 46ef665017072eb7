exec node "$(dirname "$0")/departures.js" "$1"
