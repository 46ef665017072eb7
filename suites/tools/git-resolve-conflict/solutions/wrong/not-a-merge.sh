# The right files, in a commit with one parent.
git merge --quit
git checkout --theirs rates.py
sed -i -e '/"GB"/d' -e 's/550/600/' -e 's|grams // 1000|-(-grams // 1000)|' -e 's/postage(/postage_cents(/' rates.py quote.py
git commit -qam 'Merge express'
