package scene

import (
	"cmp"
	"math"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/scene/internal/geom"
)

// Camera is an [Orbit], a [LookAt], or a *[Node] of the scene that has a Lens.
type Camera interface {
	view(s *subject, aspect float64) (view, error)
}

// Orbit is a camera that circles the model and frames it, whatever its size and place.
// The zero value looks at the front.
type Orbit struct {
	Yaw   float64    // round the up axis; 90 looks at the +X side
	Pitch float64    // above the horizon; 90 looks down
	Zoom  float64    // 2 comes twice as near; zero is 1
	Pan   [2]float64 // moves the camera right and up, in heights of the picture at Zoom 1
	FOV   float64    // the field of view across the shorter side of the picture; zero is 30

	Orthographic bool
	// Steady frames a sphere that holds the model throughout its animations, rather than its
	// outline now, so that it keeps its size and place from frame to frame.
	Steady bool
}

// LookAt is a camera at a place in the scene's own coordinates.
type LookAt struct {
	Eye, Target [3]float64
	Up          [3]float64 // zero is the scene's up axis
	Lens
}

// Lens is a projection. The shape of the picture gives its width.
type Lens struct {
	FOV       float64 // the vertical field of view; zero is 30
	Height    float64 // if not zero, the lens is orthographic, and sees this much vertically
	Near, Far float64 // the distances that the lens sees between; zero fits the model
}

const (
	defaultFOV = 30
	fill       = 0.84 // the part of the picture's width or height that a framed model takes
)

// Cameras returns the nodes that have a lens, depth first.
func (s *Scene) Cameras() []*Node {
	var cameras []*Node
	for n := range walk(s.Nodes) {
		if n != nil && n.Lens != nil {
			cameras = append(cameras, n)
		}
	}
	return cameras
}

// view is a camera placed in the world.
type view struct {
	place        geom.Affine // rigid; the camera looks along -Z
	half         float64     // half the height that it sees: at distance 1, unless orthographic
	orthographic bool
	near, far    float64
}

// subject is what a camera frames.
type subject struct {
	*pose
	box    geom.Box // of the pose, or of all poses for a steady camera
	radius float64  // of a sphere about the box's centre that holds them; never zero
}

// upright returns the rotation from axes with Y up and Z at the front to the scene's.
func (t *tree) upright() geom.Affine {
	if t.zUp {
		return geom.Affine{{1, 0, 0}, {0, 0, 1}, {0, -1, 0}}
	}
	return geom.Identity()
}

// size returns the width, height and depth of a box in the scene.
func (t *tree) size(box geom.Box) geom.Vec {
	size := box.Size()
	if t.zUp {
		size[1], size[2] = size[2], size[1]
	}
	return size
}

// defaultOrbit returns a three-quarter view, or one nearly face-on for a model as flat as a sign.
func (p *pose) defaultOrbit() Orbit {
	const flat = 0.2
	switch size := p.size(p.box); {
	case size[2] < flat*min(size[0], size[1]):
		return Orbit{Yaw: 10, Pitch: 6}
	case size[0] < flat*min(size[1], size[2]):
		return Orbit{Yaw: 70, Pitch: 10}
	case size[1] < flat*min(size[0], size[2]):
		return Orbit{Yaw: 25, Pitch: 42}
	}
	return Orbit{Yaw: 32, Pitch: 20}
}

func halfAngle(fov float64) (tan float64, err error) {
	if fov = cmp.Or(fov, defaultFOV); !(fov >= 0.01 && fov <= 179) {
		return 0, kilnerr.Invalid("the field of view %v is not between 0.01 and 179 degrees", fov)
	}
	return geom.Tan(geom.Radians(fov) / 2), nil
}

func (o Orbit) view(s *subject, aspect float64) (view, error) {
	tan, err := halfAngle(o.FOV)
	zoom := cmp.Or(o.Zoom, 1)
	switch {
	case err != nil:
		return view{}, err
	case !finite(o.Yaw, o.Pitch, o.Pan[0], o.Pan[1]):
		return view{}, kilnerr.Invalid("the camera's yaw, pitch and pan must be finite numbers")
	case !(zoom >= 1e-6 && zoom <= 1e6):
		return view{}, kilnerr.Invalid("the zoom %v is not between 1e-6 and 1e6", zoom)
	}
	yaw, pitch := geom.Quat(Turn(geom.Vec{0, 1, 0}, o.Yaw)), geom.Quat(Turn(geom.Vec{1, 0, 0}, -o.Pitch))
	v := view{place: s.upright().Mul(yaw.Affine()).Mul(pitch.Affine()), orthographic: o.Orthographic}
	v.place[3] = s.box.Center()
	v.half = tan / min(aspect, 1)

	// In the camera's axes, from the model's centre: where the eye is, and half the height that it sees there.
	var eye geom.Vec
	var half float64
	switch {
	case o.Steady && o.Orthographic:
		half = s.radius / (0.95 * min(aspect, 1))
	case o.Steady:
		eye[2] = s.radius * math.Sqrt(1+geom.Mul(tan, tan)) / (0.95 * tan)
	case o.Orthographic:
		middle, span := s.outline(v.place, 0, 0)
		eye, half = middle, max(span[0]/aspect, span[1], s.radius/100)/fill
	default:
		x, y := geom.Mul(fill*aspect, v.half), geom.Mul(fill, v.half)
		middle, span := s.outline(v.place, x, y)
		eye = geom.Vec{middle[0], middle[1], max(span[0]/x, span[1]/y, s.radius/100)}
	}
	if o.Orthographic {
		eye[2], v.half = 4*s.radius, half/zoom
	} else {
		eye[2], half = eye[2]/zoom, geom.Mul(eye[2], v.half)
	}
	v.place[3] = v.place.Point(eye.Add(geom.Vec{o.Pan[0], o.Pan[1]}.Scale(2 * half)))
	return v, nil
}

// outline pushes four planes against the model, which slope by x and y from the camera's axis.
// It returns the middle of each pair, and half the gap between them, at the depth of place's origin.
func (s *subject) outline(place geom.Affine, x, y float64) (middle, span geom.Vec) {
	inverse := place.InverseRigid()
	reach := [4]float64{-s.radius, -s.radius, -s.radius, -s.radius}
	if len(s.instances) == 0 {
		return middle, geom.Vec{s.radius, s.radius}
	}
	for i := range s.instances {
		in := &s.instances[i]
		for j, r := range geom.Reach(in.points, inverse.Mul(in.world), [4]geom.Vec{{1, 0, x}, {-1, 0, x}, {0, 1, y}, {0, -1, y}}) {
			reach[j] = max(reach[j], r)
		}
	}
	return geom.Vec{reach[0] - reach[1], reach[2] - reach[3]}.Scale(0.5), geom.Vec{reach[0] + reach[1], reach[2] + reach[3]}.Scale(0.5)
}

func (l LookAt) view(s *subject, _ float64) (view, error) {
	eye, target, up := geom.Vec(l.Eye), geom.Vec(l.Target), cmp.Or(geom.Vec(l.Up), s.upright()[1])
	if !eye.Finite() || !target.Finite() || !up.Finite() || eye == target {
		return view{}, kilnerr.Invalid("the camera's eye %v and target %v must be finite and apart", eye, target)
	}
	return l.at(geom.Aim(eye, target.Sub(eye), up))
}

func (n *Node) view(s *subject, _ float64) (view, error) {
	at, ok := s.index[n]
	if n == nil || !ok || n.Lens == nil {
		return view{}, kilnerr.Invalid("the camera is not a node of this scene that has a lens")
	}
	world := s.world[at]
	if !world[3].Finite() {
		return view{}, kilnerr.Invalid("the position of camera %q is not a finite number", n.Name)
	}
	return n.Lens.at(geom.Aim(world[3], world[2].Scale(-1), world[1]))
}

func (l *Lens) at(place geom.Affine) (v view, err error) {
	if !finite(l.Height, l.Near, l.Far) || min(l.Height, l.Near, l.Far) < 0 || l.Far != 0 && l.Far <= l.Near {
		return v, kilnerr.Invalid("the lens needs a height (%v), near (%v) and far (%v) that are not negative, with far beyond near", l.Height, l.Near, l.Far)
	}
	v = view{place: place, half: l.Height / 2, orthographic: l.Height != 0, near: l.Near, far: l.Far}
	if !v.orthographic {
		v.half, err = halfAngle(l.FOV)
	}
	return v, err
}

// clip narrows the distances that the view sees to those of a sphere.
func (v *view) clip(center geom.Vec, radius float64) {
	depth := v.place[3].Sub(center).Dot(v.place[2])
	v.near = max(v.near, depth-radius, radius*1e-5)
	if v.far == 0 || v.far > depth+radius {
		v.far = depth + radius
	}
	if v.far <= v.near { // the sphere is out of sight, and so is whatever lies just here
		v.far = v.near * (1 + 1e-6)
	}
}

// projection returns the matrix from the camera's space to Vulkan's clip space, in which the
// distances zero and one have those depths.
func (v *view) projection(aspect, zero, one float64) (m [4][4]float64) {
	m[0][0], m[1][1] = 1/(v.half*aspect), -1/v.half
	if v.orthographic {
		m[2][2], m[3][2], m[3][3] = 1/(zero-one), zero/(zero-one), 1
	} else {
		m[2][2], m[3][2], m[2][3] = one/(zero-one), zero*one/(zero-one), -1
	}
	return m
}
