#!/bin/sh
# Put this copy of faceviewer in the current user's application menu. Run it again after a move.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}
entry=$data/applications/faceviewer.desktop
icon=$data/icons/hicolor/512x512/apps/faceviewer.png

# Inside the quotes of a desktop entry, these characters are escaped twice over.
program=$(printf '%s' "$here/faceviewer" | sed -e 's/["`$\\]/\\&/g' -e 's/\\/\\\\/g' -e 's/%/%%/g')
mkdir -p "${entry%/*}" "${icon%/*}"
cp "$here/faceviewer.png" "$icon"
grep -v '^Exec=' "$here/faceviewer.desktop" > "$entry"
printf 'Exec="%s" %%f\n' "$program" >> "$entry"
echo "Added. To undo it, delete $entry and $icon"
