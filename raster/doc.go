// Package raster turns shaded vertices into pixels. It is part of the engine and is not kept compatible.
//
// A pass runs in two parallel phases. In the first, workers take batches from the draws' Sources, which
// write vertices into an arena and submit primitives; those are culled (cull.go), clipped (clip.go) and sorted
// into a bin for each tile (bin.go). In the second, workers take tiles (tile.go). A tile stays in cache from
// its clear or load to its store (transfer.go), and three routines draw on it:
//
//   - cover sets up sixteen primitives at a time and tests their blocks of 4x4 pixels. For an opaque draw it
//     writes only depth and the primitive's number; for any other it lists fragments, in order.
//   - collect lists the fragments that a run of opaque draws left visible.
//   - shade runs the fragment shader on a list, with its lanes filled from many primitives, and merges the results.
//
// When the arena fills, both phases repeat for the rest of the pass (renderer.go).
package raster
