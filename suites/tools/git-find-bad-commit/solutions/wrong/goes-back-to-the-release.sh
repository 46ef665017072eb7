git log --reverse --format=%H -S'zip(' | head -1 > culprit.txt
git checkout v1.0 -- pages.py
