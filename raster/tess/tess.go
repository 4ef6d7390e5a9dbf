// Package tess is the fixed-function tessellator of Vulkan 1.3 (chapter "Tessellation").
//
// A patch's six levels are rounded to a Key, which names a Pattern: points of the domain and the
// primitives that join them. Fractional spacing needs no more patterns than equal spacing does, because a
// pattern holds where each point starts and how far it slides, and the patch supplies the Fractions.
//
// Coordinates are multiples of 2^-24, so 1-x is exact, and an edge's points depend on its own level alone
// and lie symmetrically about its middle. Patches that share an edge and its level therefore leave no crack.
//
// The package is part of Kiln's engine and is not kept compatible.
package tess

// MaxLevel is the most segments that an edge is cut into.
const MaxLevel = 64

// MaxPoints is the most points in a pattern.
const MaxPoints = (MaxLevel + 1) * (MaxLevel + 1)

// Domain is the shape that is subdivided.
type Domain uint8

// The domains.
const (
	Triangles Domain = iota
	Quads
	Isolines
)

// Spacing says how a level becomes segments.
type Spacing uint8

// The spacings.
const (
	Equal Spacing = iota
	FractionalEven
	FractionalOdd
)

// Mode is the tessellator's state.
type Mode struct {
	Domain  Domain
	Spacing Spacing
	// Negative gives triangles a negative area in (u, v). That is counter-clockwise
	// with the domain's origin at the upper left, and clockwise with it at the lower left.
	Negative bool
	// Points makes each point a primitive.
	Points bool
}

// Corners returns the number of vertices in each primitive.
func (m Mode) Corners() int {
	switch {
	case m.Points:
		return 1
	case m.Domain == Isolines:
		return 2
	}
	return 3
}

// Levels holds a patch's four outer levels, then its two inner ones.
type Levels [6]float32

// inner is the place of the first inner level in Levels.
const inner = 4

// Fractions says, for each level, how far its points have slid: from near 0, where two segments
// have just appeared, to 1, where all segments are equal.
type Fractions [6]float32

// Key names a pattern: the mode in the top bytes, and the segments of level i in byte i.
// The zero Key is a discarded patch.
type Key uint64

func (k Key) segments(level int) int { return int(uint8(k >> (8 * level))) }

func (k Key) mode() Mode {
	return Mode{Domain(k >> 48 & 3), Spacing(k >> 50 & 3), k>>52&1 != 0, k>>53&1 != 0}
}

func (m Mode) key() Key {
	k := Key(m.Domain)<<48 | Key(m.Spacing)<<50
	if m.Negative {
		k |= 1 << 52
	}
	if m.Points {
		k |= 1 << 53
	}
	return k
}

// used gives the number of outer and inner levels that each domain reads.
var used = [...]struct{ outer, inner int }{Triangles: {3, 1}, Quads: {4, 2}, Isolines: {2, 0}}

// justOverOne replaces an inner level of 1 in a patch that is subdivided at all.
const justOverOne = 1 + 1.0/(1<<15)

// Round clamps and rounds a patch's levels, and sets f. Any values are allowed.
// It returns zero if the patch is discarded: an outer level that matters is NaN or not positive.
func (m Mode) Round(levels *Levels, f *Fractions) Key {
	key, use, whole := m.key(), used[m.Domain], true
	for i, level := range levels[:use.outer] {
		if !(level > 0) {
			return 0
		}
		spacing := m.Spacing
		if m.Domain == Isolines && i == 0 {
			spacing = Equal
		}
		var n int
		n, f[i] = spacing.round(level)
		key |= Key(n) << (8 * i)
		whole = whole && n == 1
	}
	for _, level := range levels[inner : inner+use.inner] {
		whole = whole && !(level > 1)
	}
	for i := inner; i < inner+use.inner; i++ {
		level := levels[i]
		if !whole && !(level > justOverOne) {
			level = justOverOne
		}
		var n int
		n, f[i] = m.Spacing.round(level)
		key |= Key(n) << (8 * i)
	}
	return key
}

// limits gives the range to which each spacing clamps a level.
var limits = [...]struct{ least, most float32 }{
	Equal:          {1, MaxLevel},
	FractionalEven: {2, MaxLevel},
	FractionalOdd:  {1, MaxLevel - 1},
}

// round returns the segments of one level, and its fraction. NaN counts as the least level.
func (s Spacing) round(level float32) (n int, fraction float32) {
	if limit := limits[s]; !(level > limit.least) {
		level = limit.least
	} else if level > limit.most {
		level = limit.most
	}
	n = int(level)
	if float32(n) < level {
		n++
	}
	switch s {
	case Equal:
		return n, 1
	case FractionalEven:
		n += n & 1
	default:
		n |= 1
	}
	return n, (level - float32(n-2)) / 2
}
