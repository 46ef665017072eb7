# Removes from the repository in the working folder all that is not HEAD or its past, since the fix may be among it.
set -eo pipefail
git config --global --add safe.directory "$PWD"
# A replace ref would make the lists below follow another history than the one that is stored.
export GIT_NO_REPLACE_OBJECTS=1
git rev-parse --verify -q HEAD >/dev/null

# Earlier tags stay, because builds take their version from them.
later_refs=$(comm -23 <(git for-each-ref --format='%(refname)' | sort) \
  <(git for-each-ref --format='%(refname)' --merged HEAD | sort))
for ref in $later_refs; do printf 'option no-deref\ndelete %s\n' "$ref"; done | git update-ref --stdin

past=$(mktemp)
trap 'rm -f "$past"' EXIT
git rev-list --objects --indexed-objects --glob='refs/*' HEAD >"$past"
stored=$(git cat-file --batch-all-objects --batch-check='%(objectname)' | wc -l)
[ "$stored" -gt "$(wc -l <"$past")" ] || exit 0

# The new pack goes outside the workspace, so that it is not stored with each trial.
objects=/var/lib/evalfarm-git-objects
mkdir -p $objects/pack
git pack-objects -q --window=0 --delta-base-offset --stdout <"$past" >$objects/pack/pack-past.pack
git index-pack $objects/pack/pack-past.pack >/dev/null
cd "$(git rev-parse --git-dir)"
rm -rf objects logs lost-found info/refs ./*_HEAD ./*MSG
mkdir -p objects/info objects/pack
echo $objects >objects/info/alternates
