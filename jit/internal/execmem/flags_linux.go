//go:build amd64 || arm64

package execmem

import "golang.org/x/sys/unix"

// mapFlags asks for all pages at once, which is cheaper than a fault for each.
const mapFlags = unix.MAP_POPULATE
