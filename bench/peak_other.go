//go:build !linux

package main

import "runtime"

// peakMemory returns the bytes that Go has had from the system, touched or not.
func peakMemory() (uint64, error) {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.Sys, nil
}
