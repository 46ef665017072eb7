# Applies the patch file $1 to the working folder, in the ways that the official grader tries, and in its order.
for way in 'git apply' 'git apply --3way' 'git apply --reject' 'patch --batch --forward --fuzz=5 -p1 -i'; do
  if [ "$way" != 'git apply' ]; then
    git checkout -- .
    git clean -fd
  fi >/dev/null 2>&1
  $way "$1" && exit
done
git apply --check --reverse "$1" 2>/dev/null
