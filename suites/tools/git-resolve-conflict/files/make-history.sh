set -eu
day=0
commit() {
  day=$((day + 1))
  git add -A
  GIT_AUTHOR_DATE="2024-03-0$day 10:00 +0000" GIT_COMMITTER_DATE="2024-03-0$day 10:00 +0000" git commit -qm "$1"
}

git init -qb main
git config user.name dev
git config user.email dev@example.com

echo __pycache__/ > .gitignore
cat > rates.py <<'PY'
BASE_CENTS = {
    "DE": 400,
    "FR": 550,
    "GB": 700,
}


def postage(country, grams):
    """What a parcel costs, in cents. Raises KeyError for a country that we do not ship to."""
    kilos = grams // 1000
    return BASE_CENTS[country] + 150 * kilos
PY
cat > checkout.py <<'PY'
import rates


def total(goods_cents, country, grams):
    return goods_cents + rates.postage(country, grams)
PY
commit 'Add postage and checkout'

git switch -qc express
sed -i -e 's/grams):/grams, express=False):/' -e 's/150 \* kilos/(300 if express else 150) * kilos/' rates.py
commit 'Add express delivery, at twice the price for each kilogram'
sed -i '/"GB"/a\    "NO": 900,' rates.py
commit 'Ship to Norway'
cat > quote.py <<'PY'
import rates


def options(country, grams):
    return {speed: rates.postage(country, grams, express=speed == "express") for speed in ("standard", "express")}
PY
commit 'Quote both speeds'

git switch -q main
sed -i 's|grams // 1000|(grams + 999) // 1000|' rates.py
commit 'Charge for every started kilogram'
sed -i -e '/"GB"/d' -e 's/550/600/' rates.py
commit 'Raise the fee for France, and stop shipping to Great Britain'
sed -i 's/postage(/postage_cents(/' rates.py checkout.py
commit 'Rename postage to postage_cents'

git merge express || test -f .git/MERGE_HEAD
