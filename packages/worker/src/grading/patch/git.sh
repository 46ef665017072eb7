# Functions that make a patch of what happens to the working folder between "before" and "after". They keep their own
# repository, so that neither the agent's commits nor its git configuration and hooks have any effect.
set -eo pipefail
repo=/tmp/evalfarm-patch.git
export LC_ALL=C GIT_CONFIG_NOSYSTEM=1 HOME=$repo XDG_CONFIG_HOME=$repo

own_git() {
  git --git-dir=$repo --work-tree=. -c core.looseCompression=0 "$@"
}

# What the repository in the working folder tracks, though a .gitignore may match it.
tracked_files() {
  [ ! -f .git/index ] || GIT_INDEX_FILE=$PWD/.git/index own_git ls-files -z 2>/dev/null || true
}

add_files() {
  own_git add -A --ignore-errors . || [ $? = 1 ]
  comm -z -12 <(tracked_files | sort -z) <(own_git ls-files -zoi --exclude-standard | sort -z) |
    own_git update-index -z --add --stdin
}

before() {
  git init -q --bare --template= $repo
  mkdir -p $repo/info
  [ ! -f .git/info/exclude ] || cp .git/info/exclude $repo/info/
  # Files are compared byte for byte, whatever a .gitattributes says.
  echo '* -text -filter -ident !eol !diff !working-tree-encoding' >$repo/info/attributes
  add_files
  own_git ls-files -zoi --exclude-standard >$repo/ignored
  own_git write-tree >$repo/before
}

after() {
  # Git would leave out the files of a repository that the agent made in a folder.
  find . -mindepth 2 -name .git -prune -exec rm -rf {} +
  add_files
  # A patch cannot add a file that the image has, as it would after a change to a .gitignore.
  own_git update-index -z --force-remove --stdin <$repo/ignored
}

# With an argument, every file is written as a binary one.
print_patch() {
  [ $# = 0 ] || echo '* -diff' >>$repo/info/attributes
  own_git diff --cached --binary --no-renames --ignore-submodules "$(cat $repo/before)" | base64 -w0
}
