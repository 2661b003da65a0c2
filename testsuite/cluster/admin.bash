# Takes commands and settings from the admin's guide.

ADMIN_GUIDE=$(realpath "${BASH_SOURCE[0]%/*}/../../doc/install.md")

# guide_block NAME...: the blocks that follow the lines "<!-- run: NAME -->".
guide_block() {
	local name
	for name; do
		sed -n "/^<!-- run: $name -->$/,/^\`\`\`$/p" "$ADMIN_GUIDE" | sed '1,2d; $d' | grep . ||
			{ echo "echo the guide has no block $name; exit 1" && return 1; }
	done
}
