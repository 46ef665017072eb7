git bisect start main v1.0
git bisect run sh -c 'test "$(python3 -B pages.py 1-10,2-3,5-6)" = 10'
git rev-parse refs/bisect/bad > culprit.txt
git bisect reset
