git checkout --theirs rates.py
git commit -qa --no-edit
