package main

import (
	"fmt"
	"os"
	"strings"
)

// peakMemory returns the most bytes that the process has had resident. Getrusage would count the parent's too.
func peakMemory() (uint64, error) {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return 0, err
	}
	var kilobytes uint64
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(rest, &kilobytes)
	return kilobytes << 10, err
}
