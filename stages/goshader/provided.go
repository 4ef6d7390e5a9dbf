package goshader

import (
	_ "embed"
	"sync"
)

const slPath = "github.com/kiln/kiln/stages/sl"

// slText is package sl without its comments, and without the bodies of the functions that are intrinsics.
//
//go:embed sl.txt
var slText string

const mathText = `package math

const (
	E       = 2.718281828459045235360287471352662497757
	Pi      = 3.141592653589793238462643383279502884197
	Phi     = 1.618033988749894848204586834365638117720
	Sqrt2   = 1.414213562373095048801688724209698078570
	SqrtE   = 1.648721270700128146848650787814163571654
	SqrtPi  = 1.772453850905516027298167483341145182798
	SqrtPhi = 1.272019649514068964252422461737491491716
	Ln2     = 0.693147180559945309417232121458176568076
	Ln10    = 2.302585092994045684017991454684364207601

	Log2E, Log10E                      = 1 / Ln2, 1 / Ln10
	MaxFloat32, SmallestNonzeroFloat32 = 0x1.fffffep127, 0x1p-149
	MinInt8, MaxInt8, MaxUint8         = -0x80, 0x7f, 0xff
	MinInt16, MaxInt16, MaxUint16      = -0x8000, 0x7fff, 0xffff
	MinInt32, MaxInt32, MaxUint32      = -0x80000000, 0x7fffffff, 0xffffffff
	MinInt, MaxInt, MaxUint            = MinInt32, MaxInt32, MaxUint32
)

func Float32bits(float32) uint32
func Float32frombits(uint32) float32
`

const bitsText = `package bits

func OnesCount32(uint32) int
func Reverse32(uint32) uint32
func findMSB(uint32) int
func findLSB(uint32) uint32

func Len32(x uint32) int                  { return findMSB(x) + 1 }
func LeadingZeros32(x uint32) int         { return 31 - findMSB(x) }
func TrailingZeros32(x uint32) int        { return int(min(findLSB(x), 32)) }
func RotateLeft32(x uint32, k int) uint32 { return x<<(k&31) | x>>(-k&31) }
`

// providedPackages checks the packages that come with the compiler, on first use. Every compilation
// shares the result, and none changes it.
var providedPackages = sync.OnceValue(func() *loader {
	l := newLoader()
	for _, p := range []struct{ path, name, text string }{
		{slPath, "sl.txt", slText},
		{"math", "math.go", mathText},
		{"math/bits", "bits.go", bitsText},
	} {
		s := newSource()
		s.provided, s.files = true, append(s.files, l.parse(file{p.name, []byte(p.text)}))
		l.checkTypes(s, p.path)
		l.folders[p.path] = imported{source: s}
	}
	return l
})
