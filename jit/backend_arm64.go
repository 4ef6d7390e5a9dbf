package jit

import "github.com/kiln/kiln/jit/internal/arm64"

func init() { backends[NEON] = arm64.Compile }
