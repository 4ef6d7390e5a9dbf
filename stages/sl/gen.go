//go:build ignore

// Gen writes vector.go and intvector.go, whose nine types differ only in their length and component.
package main

import (
	"bytes"
	"fmt"
	"go/format"
	"log"
	"os"
	"regexp"
	"strings"
)

// In these templates $V is the vector type, $T its component, $P its prefix and $N its length.
// «text» is repeated for each component and joined by commas, or with «+text» by plus signs;
// within it, $C is the component's name and $c the same in lower case.

const common = `
// $V is a vector of $N $T components.
type $V struct{ «$C» $T }

// $PV$N makes a vector of its components.
func $PV$N(«$c» $T) $V { return $V{«$c»} }

// Add returns a + b.
func (a $V) Add(b $V) $V { return $V{«a.$C + b.$C»} }

// Sub returns a - b.
func (a $V) Sub(b $V) $V { return $V{«a.$C - b.$C»} }

// Mul multiplies component by component.
func (a $V) Mul(b $V) $V { return $V{«$R(a.$C * b.$C)»} }

// Div divides component by component.
func (a $V) Div(b $V) $V { return $V{«a.$C / b.$C»} }

// Scale multiplies each component by s.
func (a $V) Scale(s $T) $V { return $V{«$R(a.$C * s)»} }

// AddScalar adds s to each component.
func (a $V) AddScalar(s $T) $V { return $V{«a.$C + s»} }

// DivScalar divides each component by s.
func (a $V) DivScalar(s $T) $V { return $V{«a.$C / s»} }

// Min returns the lesser of each pair of components.
func (a $V) Min(b $V) $V { return $V{«min(a.$C, b.$C)»} }

// Max returns the greater of each pair of components.
func (a $V) Max(b $V) $V { return $V{«max(a.$C, b.$C)»} }

// At returns component i.
func (a $V) At(i int) $T { return [...]$T{«a.$C»}[i] }
`

const integer = `
// Float converts each component.
func (a $V) Float() Vec$N { return Vec$N{«float32(a.$C)»} }
`

const toInt = `
// Int converts each component, as Go's conversion does.
func (a $V) Int() IVec$N { return IVec$N{«int32(a.$C)»} }
`

const toUint = `
// Uint converts each component, as Go's conversion does.
func (a $V) Uint() UVec$N { return UVec$N{«uint32(a.$C)»} }
`

const float = `
// Splat$N makes a vector whose components are all s.
func Splat$N(s float32) $V { return $V{«s»} }

// Neg returns -a.
func (a $V) Neg() $V { return $V{«-a.$C»} }

// Dot returns the dot product.
func (a $V) Dot(b $V) float32 { return «+float32(a.$C*b.$C)» }

// Length returns the Euclidean length.
func (a $V) Length() float32 { return Sqrt(a.Dot(a)) }

// Distance returns the length of a - b.
func (a $V) Distance(b $V) float32 { return a.Sub(b).Length() }

// Normalize scales a, which must not be zero, to length 1.
func (a $V) Normalize() $V { return a.DivScalar(a.Length()) }

// Reflect returns the direction a after it bounces off a surface with the unit normal n.
func (a $V) Reflect(n $V) $V { return a.Sub(n.Scale(2 * n.Dot(a))) }

// Refract returns the unit direction a after it enters a surface with the unit normal n, or zero if it is wholly
// reflected. Eta is the index of refraction before the surface over that behind it.
func (a $V) Refract(n $V, eta float32) $V {
	cos := n.Dot(a)
	k := 1 - float32(eta*eta*(1-float32(cos*cos)))
	if k < 0 {
		return $V{}
	}
	return a.Scale(eta).Sub(n.Scale(float32(eta*cos) + Sqrt(k)))
}

// Mix goes from a to b as t goes from 0 to 1.
func (a $V) Mix(b $V, t float32) $V { return $V{«Mix(a.$C, b.$C, t)»} }

// MixEach is Mix with a weight for each component.
func (a $V) MixEach(b, t $V) $V { return $V{«Mix(a.$C, b.$C, t.$C)»} }

// Clamp applies [Clamp] to each component.
func (a $V) Clamp(lo, hi float32) $V { return $V{«Clamp(a.$C, lo, hi)»} }

// Step applies [Step] to each component.
func (a $V) Step(edge float32) $V { return $V{«Step(edge, a.$C)»} }

// SmoothStep applies [SmoothStep] to each component.
func (a $V) SmoothStep(lo, hi float32) $V { return $V{«SmoothStep(lo, hi, a.$C)»} }

// Mod applies [Mod] to each component.
func (a $V) Mod(m float32) $V { return $V{«Mod(a.$C, m)»} }

// Pow raises each component to the power y.
func (a $V) Pow(y float32) $V { return $V{«Pow(a.$C, y)»} }
`

const cross = `
// Cross returns the cross product.
func (a Vec3) Cross(b Vec3) Vec3 {
	return Vec3{a.Y, a.Z, a.X}.Mul(Vec3{b.Z, b.X, b.Y}).Sub(Vec3{a.Z, a.X, a.Y}.Mul(Vec3{b.Y, b.Z, b.X}))
}
`

const unary = `
// $F applies [$F] to each component.
func (a $V) $F() $V { return $V{«$F(a.$C)»} }
`

const unaries = "Abs Sign Floor Ceil Trunc Round Fract Saturate Sqrt Exp Exp2 Log Log2 Sin Cos DFdx DFdy Fwidth"

var swizzles = map[int]string{2: "YX", 3: "XY XZ YZ", 4: "XY XZ YZ ZW XYZ"}

func main() {
	var floats, integers bytes.Buffer
	for n := 2; n <= 4; n++ {
		text := common + float + toInt + toUint
		if n == 3 {
			text += cross
		}
		for name := range strings.FieldsSeq(unaries) {
			text += strings.ReplaceAll(unary, "$F", name)
		}
		floats.WriteString(expand(text+reshape(n), "", "float32", n))
		integers.WriteString(expand(common+integer+toUint+reshape(n), "I", "int32", n))
		integers.WriteString(expand(common+integer+toInt+reshape(n), "U", "uint32", n))
	}
	save("vector.go", floats.String())
	save("intvector.go", integers.String())
}

// reshape returns the methods that give a vector of other components.
func reshape(n int) (text string) {
	for name := range strings.FieldsSeq(swizzles[n]) {
		text += fmt.Sprintf("\n// %s returns those components.\nfunc (a $V) %[1]s() $PVec%d { return $PVec%[2]d{a.%s} }\n",
			name, len(name), strings.Join(strings.Split(name, ""), ", a."))
	}
	if n < 4 {
		text += fmt.Sprintf("\n// $PVec%d appends a component.\nfunc (a $V) $PVec%[1]d(%c $T) $PVec%[1]d { return $PVec%[1]d{«a.$C», %[2]c} }\n",
			n+1, "xyzw"[n])
	}
	return text
}

func expand(text, prefix, component string, n int) string {
	text = regexp.MustCompile(`«.*?»`).ReplaceAllStringFunc(text, func(each string) string {
		each, sum := strings.CutPrefix(strings.Trim(each, "«»"), "+")
		var parts []string
		for i := range n {
			parts = append(parts, strings.NewReplacer("$C", "XYZW"[i:i+1], "$c", "xyzw"[i:i+1]).Replace(each))
		}
		if sum {
			return strings.Join(parts, " + ")
		}
		return strings.Join(parts, ", ")
	})
	rounded := "$1"
	if prefix == "" {
		rounded = "float32($1)" // a conversion keeps Go from fusing the product with a later sum
	}
	text = regexp.MustCompile(`\$R\((.*?)\)`).ReplaceAllString(text, rounded)
	return strings.NewReplacer("$V", fmt.Sprint(prefix, "Vec", n), "$T", component, "$P", prefix, "$N", fmt.Sprint(n)).Replace(text)
}

func save(name, body string) {
	text, err := format.Source([]byte("// Code generated by gen.go; DO NOT EDIT.\n\npackage sl\n" + body))
	if err == nil {
		err = os.WriteFile(name, text, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
