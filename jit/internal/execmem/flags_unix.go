//go:build unix && !linux && (amd64 || arm64)

package execmem

const mapFlags = 0
