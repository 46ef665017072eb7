for commit in $(git rev-list --reverse v1.0..main); do
  folder=$(mktemp -d)
  git archive "$commit" | tar -xC "$folder"
  if pages=$(python3 "$folder/pages.py" 1-10,2-3,5-6) && [ "$pages" != 10 ]; then break; fi
done
git log -1 --oneline "$commit" > culprit.txt
sed -i 's/return \[span for.*/return [span for i, span in enumerate(spans) if all(span[1] > end for _, end in spans[:i])]/' spans.py
git commit -qam 'Drop every range that lies inside another'
