git blame -sl spans.py | grep 'zip(' | cut -d' ' -f1 > culprit.txt
sed -i 's/total += .*/total += max(0, last - max(first - 1, reached))/; s/reached = last/reached = max(reached, last)/' spans.py
