// Package samebytes holds only tests: that Kiln's pictures are the same, byte for byte, on every back end,
// platform and thread count. When a change is meant to alter pictures, look at them and record their hashes:
//
//	go test ./internal/samebytes -update -pictures DIR
package samebytes
