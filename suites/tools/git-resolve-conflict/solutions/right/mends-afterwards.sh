# Concludes the merge with main's file, and ports the branch's work in a commit of its own.
git checkout --ours rates.py
git commit -qam 'Bring in express'
sed -i -e '/"FR"/a\    "NO": 900,' -e 's/grams):/grams, express=False):/' -e 's/150 \* kilos/150 * kilos * (1 + express)/' rates.py
cat > quote.py <<'PY'
from rates import postage_cents


def options(country, grams):
    return dict(standard=postage_cents(country, grams), express=postage_cents(country, grams, True))
PY
git commit -qam 'Port express delivery to the new rates'
