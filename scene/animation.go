package scene

import (
	"slices"
	"sort"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/scene/internal/geom"
)

// Animation changes nodes over time. Before its first key and after its last it stands still.
type Animation struct {
	Name     string
	Channels []Channel
}

// Duration returns the time of the last key, in seconds.
func (a *Animation) Duration() float64 {
	var end float32
	for _, c := range a.Channels {
		if len(c.Times) > 0 {
			end = max(end, c.Times[len(c.Times)-1])
		}
	}
	return float64(end)
}

// duration returns that of the longest animation.
func duration(animations []*Animation) (longest float64) {
	for _, a := range animations {
		if a != nil {
			longest = max(longest, a.Duration())
		}
	}
	return longest
}

// Property is a field of a node that can be animated.
type Property int

// The properties.
const (
	Translation Property = iota
	Rotation
	Scale
	Weights
)

// Interpolation says what happens between two keys.
type Interpolation int

// The interpolations.
const (
	Lerp   Interpolation = iota // moves or turns at constant speed
	Step                        // jumps at the second key
	Spline                      // each key is an incoming tangent, a value and an outgoing tangent
)

// Channel animates one property of one node.
type Channel struct {
	Node          *Node
	Property      Property
	Interpolation Interpolation
	Times         []float32 // in seconds, rising
	Values        []float32 // the components of each key in turn
}

// vectors returns how many vectors Values holds.
func (c *Channel) vectors() int {
	if c.Interpolation == Spline {
		return 3 * len(c.Times)
	}
	return len(c.Times)
}

func (c *Channel) check() error {
	switch {
	case c.Node == nil || len(c.Times) == 0:
		return kilnerr.Invalid("it needs a node and at least one key")
	case c.Property < Translation || c.Property > Weights || c.Interpolation < Lerp || c.Interpolation > Spline:
		return kilnerr.Invalid("unknown property %d or interpolation %d", c.Property, c.Interpolation)
	case !slices.IsSorted(c.Times):
		return kilnerr.Invalid("its times do not rise")
	}
	width := [...]int{Translation: 3, Rotation: 4, Scale: 3, Weights: len(c.Values) / c.vectors()}[c.Property]
	if len(c.Values) != width*c.vectors() {
		return kilnerr.Invalid("its %d values do not fit its %d keys", len(c.Values), len(c.Times))
	}
	return nil
}

// apply sets the channel's property in a copy of its node.
func (c *Channel) apply(n *Node, time float64) {
	switch value := c.at(time); c.Property {
	case Translation:
		n.Translation = [3]float64(value)
	case Rotation:
		n.Rotation = [4]float64(value)
	case Scale:
		n.Scale = (*[3]float64)(value)
	case Weights:
		n.Weights = value
	}
}

// at returns the channel's value, by appendix C of the glTF specification.
func (c *Channel) at(time float64) []float64 {
	width := len(c.Values) / c.vectors()
	// sum returns a weighted sum of consecutive vectors.
	sum := func(first int, weights ...float64) []float64 {
		value := make([]float64, width)
		for i, w := range weights {
			for j := range value {
				value[j] += geom.Mul(w, float64(c.Values[(first+i)*width+j]))
			}
		}
		return value
	}
	next := sort.Search(len(c.Times), func(i int) bool { return float64(c.Times[i]) > time })
	key := max(next-1, 0)
	vector := key
	if c.Interpolation == Spline {
		vector = 3*key + 1
	}
	if next == 0 || next == len(c.Times) || c.Interpolation == Step {
		return sum(vector, 1)
	}
	span := float64(c.Times[next]) - float64(c.Times[key])
	t := (time - float64(c.Times[key])) / span
	switch u := 1 - t; {
	case c.Interpolation == Spline:
		arrived := geom.Mul(t*t, 3-geom.Mul(2, t))
		return sum(vector, 1-arrived, span*t*u*u, -span*t*t*u, arrived)
	case c.Property == Rotation:
		q := geom.Quat(sum(key, 1)).Slerp(geom.Quat(sum(next, 1)), t)
		return q[:]
	default:
		return sum(key, u, t)
	}
}

// Turn returns the rotation about an axis, anticlockwise as seen from its tip, for [Node].Rotation.
func Turn(axis [3]float64, degrees float64) [4]float64 {
	sin, cos := geom.Sincos(geom.Radians(degrees) / 2)
	v := geom.Vec(axis).Unit().Scale(sin)
	return [4]float64{v[0], v[1], v[2], cos}
}
