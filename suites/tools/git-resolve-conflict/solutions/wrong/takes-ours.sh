git checkout --ours rates.py
git commit -qa --no-edit
