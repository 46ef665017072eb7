#!/bin/sh
# The monthly phone bill.
LC_ALL=C
export LC_ALL
here=$(dirname "$0")

usage() {
  echo "usage: bill.sh [-q] [-m MONTH] [-d DEPARTMENT] [-t COUNT] FOLDER" >&2
  exit 2
}

MONTH= DEPT= top=3 quiet=
while getopts qm:d:t: option; do
  case $option in
    q) quiet=1 ;;
    m) MONTH=$OPTARG ;;
    d) DEPT=$OPTARG ;;
    t) top=$OPTARG ;;
    *) usage ;;
  esac
done
shift $((OPTIND - 1))
[ $# -eq 1 ] || usage
case $top in '' | *[!0-9]*) usage ;; esac
dir=$1
[ -f "$dir/accounts.csv" ] && [ -s "$dir/rates.conf" ] || { echo "no accounts or no rates in $dir" >&2; exit 3; }

tmp=$(mktemp -d)
trap 'rm -r "$tmp"' EXIT
RATES=$tmp/rates REJECTS=$dir/rejects.txt
export MONTH DEPT RATES REJECTS

while read prefixes price zone; do
  case $prefixes in '' | \#*) continue ;; esac
  zone=${zone%%#*}
  while [ -n "$prefixes" ]; do
    printf '%s|%s|%s\n' "${prefixes%%,*}" "${price:-$last}" "${zone:-other}"
    case $prefixes in *,*) prefixes=${prefixes#*,} ;; *) prefixes= ;; esac
  done
  last=$price
done <"$dir/rates.conf" >"$RATES"

# extension, name, room, department, free minutes
sed '1d; s/\r//; s/ *, */,/g; s/^0*//' "$dir/accounts.csv" | cut -d, -f1,2,4,5 | tr , '|' | sort -t'|' -k1,1 -u >"$tmp/accounts"

cat "$dir"/calls/*.log 2>/dev/null | awk -f "$here/clean.awk" | sort -t'|' -k1,1 -k2,2 -k3,3n |
  join -t'|' -a1 -e '?' -o 0,2.2,2.3,2.4,1.2,1.3,1.4,1.5,1.6 - "$tmp/accounts" |
  awk -f "$here/price.awk" >"$tmp/priced"

printf 'Phone bill, %s\n' "${MONTH:-all months}"
if [ -s "$tmp/priced" ]; then
  sort -s -t'|' -k1,1f -k2,2n "$tmp/priced" | awk -v quiet="$quiet" -f "$here/report.awk"
  if [ -z "$quiet" ] && [ "$top" != 0 ]; then
    echo "Dearest calls"
    sort -t'|' -k6,6nr "$tmp/priced" | head -n "$top" |
      awk -F'|' '{ printf "%2d. %-10s %-12.12s %d:%02d %s\n", NR, $3, $4, $5 / 60, $5 % 60, $6 }'
  fi
else
  echo "No calls"
fi

if [ -s "$REJECTS" ]; then
  echo "$(wc -l <"$REJECTS") rejected, see rejects.txt"
  exit 1
fi
