package jit

import "github.com/kiln/kiln/jit/internal/amd64"

func init() { backends[AVX512], backends[AVX2] = amd64.AVX512, amd64.AVX2 }
