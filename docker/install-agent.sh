# Runs as root in the default image. Installs $PACKAGE at $VERSION into $TARGET, with its own Node or Python, so
# that it runs in images that have neither. Then moves it into $VOLUME, which trials mount at $TARGET's parent.
mkdir -p "$TARGET"/{bin,lib,runtime/bin}
cd "$TARGET"

# carry PROGRAM: copies an interpreter, bound to a copy of its loader and to the libraries in lib/.
carry() {
  local copy=runtime/bin/$1
  cp -L "$(command -v "$1")" "$copy"
  cp -L "$(patchelf --print-interpreter "$copy")" lib/ld.so
  { echo "$copy"; find runtime -name '*.so' -type f; } | xargs ldd 2>/dev/null |
    awk -v own="$TARGET/" '$2 == "=>" && $3 ~ /^\// && index($3, own) != 1 { print $3 }' | sort -u | xargs cp -L -t lib
  patchelf --force-rpath --set-rpath "$TARGET/lib" "$copy"
  patchelf --set-interpreter "$TARGET/lib/ld.so" "$copy"
}

# launcher NAME WORD...: no interpreter of ours goes on PATH, where the test's own commands would find it.
launcher() {
  printf '#!/bin/sh\nexec %s "$@"\n' "${*:2}" >"bin/$1"
  chmod +x "bin/$1"
}

name=${PACKAGE#*:}
case $PACKAGE in
npm:*)
  npm install --global --prefix "$TARGET/npm" --no-audit --no-fund --loglevel=error "$name@$VERSION"
  for program in "$TARGET"/npm/bin/*; do
    if head -c 60 "$program" | grep -qa '^#!.*node'; then
      [ -e runtime/bin/node ] || carry node
      launcher "${program##*/}" "$TARGET/runtime/bin/node" "$program"
    else
      launcher "${program##*/}" "$program"
    fi
  done
  ;;
pypi:*)
  packages=$TARGET/runtime/lib/python3/dist-packages
  pip install --quiet --no-cache-dir --root-user-action=ignore --target "$packages" "$name==$VERSION"
  cp -RL "$(python3 -c 'import os; print(os.path.dirname(os.__file__))')" runtime/lib/
  carry python3
  runtime/bin/python3 -I -m compileall -qq runtime/lib || true
  for program in "$packages"/bin/*; do launcher "${program##*/}" "$TARGET/runtime/bin/python3" -I "$program"; done
  ;;
esac

chmod -R a+rX .
staging=$(mktemp -d -p "$VOLUME")
cp -a "$TARGET/." "$staging"
sync -f "$staging"
# One rename, so that two workers may do this at once.
mv -T "$staging" "$VOLUME/${TARGET##*/}" 2>/dev/null || { test -d "$VOLUME/${TARGET##*/}" && rm -rf "$staging"; }
