// Package plasma is a shader to start from. Edit it while this runs:
//
//	go run -tags window ./demo -shader demo/plasma/plasma.go
package plasma

import "github.com/kiln/kiln/stages/sl"

// The demo sets these.
var (
	//kiln:uniform
	Time float32
	//kiln:uniform
	Size sl.Vec2
)

// Plasma folds the plane with a few waves, and colours it by where each point lands.
//
//kiln:fragment
func Plasma(uv sl.Vec2) sl.Vec4 {
	p := uv.AddScalar(-0.5).Mul(Size).Scale(5 / Size.Y)
	for i := range 5 {
		wave := float32(i + 1)
		p = p.Add(p.YX().Scale(wave).AddScalar(0.4*Time + wave).Sin().Scale(0.6 / wave))
	}
	color := sl.V3(0, 0.8, 1.6).AddScalar(p.X + p.Y).Cos().Scale(0.5).AddScalar(0.5)
	return color.Mul(color).Vec4(1)
}
