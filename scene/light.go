package scene

import (
	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/scene/internal/geom"
	"github.com/kiln/kiln/scene/internal/shaders"
	"github.com/kiln/kiln/scene/internal/studio"
	"github.com/kiln/kiln/stages/sl"
)

// maxLights limits a scene's lights, each of which costs time at every pixel.
const maxLights = 1024

// light sets up the studio and the scene's own lights.
func (f *frame) light() error {
	// The studio turns with the camera about the up axis.
	right := geom.Vec{f.camera.place[0][0], 0, f.camera.place[0][2]}.Unit()
	if right == (geom.Vec{}) {
		right = geom.Vec{1, 0, 0}
	}
	turn, s := geom.Affine{right, {0, 1, 0}, {-right[2], 0, right[0]}}, &f.setting
	s.StudioTurn = right.Vec3().XZ()
	s.KeyDirection, s.KeySize = turn.Direction(geom.Vec{studio.KeyX, studio.KeyY, studio.KeyZ}).Unit().Vec3(), studio.KeySize
	if f.Lighting != SceneLights {
		s.Studio, s.KeyColor = 1, sl.Splat3(studio.KeyLux)
	}
	if f.Lighting == StudioLights {
		return nil
	}

	total := 0.0 // the lux that reach the model, roughly
	for i, n := range f.nodes {
		if n.Light == nil {
			continue
		}
		lamp, err := f.lamp(n, f.pose.world[i])
		if err != nil {
			return err
		}
		if f.Lighting == SceneLights && n.Light.Kind == DirectionalLight && s.KeyColor == (sl.Vec3{}) {
			s.KeyDirection, s.KeyColor, s.KeySize = lamp.Position.XYZ(), lamp.Color, 0.004
			continue
		}
		if f.lamps = append(f.lamps, lamp); len(f.lamps) > maxLights {
			return kilnerr.Unsupported("the scene has more than %d lights; use the studio's alone", maxLights)
		}
		at := geom.FromVec3(lamp.Position.XYZ())
		total += float64(max(lamp.Color.X, lamp.Color.Y, lamp.Color.Z)) / max(at.Dot(at), 1)
	}
	if f.Lighting == AllLights && total > studio.KeyLux {
		for i := range f.lamps {
			f.lamps[i].Color = f.lamps[i].Color.Scale(float32(studio.KeyLux / total))
		}
	}
	return nil
}

// lamp puts a node's light on the stage.
func (f *frame) lamp(n *Node, world geom.Affine) (shaders.Lamp, error) {
	l, strength := n.Light, n.Light.Intensity
	if l.Kind < DirectionalLight || l.Kind > SpotLight || !finite(l.Intensity, l.Range, l.Inner, l.Outer) || l.Intensity < 0 || l.Range < 0 {
		return shaders.Lamp{}, kilnerr.Invalid("the light of node %q needs a known kind, and numbers that are finite and not negative", n.Name)
	}
	back := geom.Aim(geom.Vec{}, f.stage.Direction(world[2]).Scale(-1), geom.Vec{})[2]
	lamp := shaders.Lamp{Position: back.Vec3().Vec4(0), Cone: sl.Vec4{W: 1}}
	if l.Kind != DirectionalLight {
		lamp.Position, strength = f.onStage(world[3]).Vec3().Vec4(1), strength/f.radius/f.radius
		if l.Range > 0 {
			lamp.InverseRange = float32(f.radius / l.Range)
		}
	}
	if l.Kind == SpotLight {
		_, inner := geom.Sincos(geom.Radians(l.Inner))
		_, outer := geom.Sincos(geom.Radians(l.Outer))
		scale := 1 / max(inner-outer, 0.001)
		lamp.Cone = back.Scale(scale).Vec3().Vec4(float32(-outer * scale))
	}
	lamp.Color = linear(l.Color, 1).XYZ().Scale(float32(min(strength, 1e30)))
	return lamp, nil
}
