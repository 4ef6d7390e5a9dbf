package obj

import (
	"math"
	"strconv"

	"github.com/kiln/kiln/scene/internal/geom"
	"github.com/kiln/kiln/scene/internal/text"
)

// Material is an MTL material in the terms of the metallic-roughness model.
type Material struct {
	Name                         string
	Color, Emissive              geom.Vec // sRGB
	Opacity, Metallic, Roughness float64

	ColorMap, OpacityMap, EmissiveMap, BumpMap Map
}

// Map is a texture statement. File is empty if the material has none.
type Map struct {
	File          string
	Offset, Scale [3]float64
	Strength      float64
	Clamp         bool
}

// statements are those of one material, as written.
type statements struct {
	Material
	specular                               geom.Vec
	shininess, dissolve, transparency, pbr float64 // NaN until given
}

// ReadMaterials reads an MTL file.
func ReadMaterials(data []byte) ([]Material, error) {
	var materials []Material
	var current *statements
	s := text.NewWavefrontScanner(data)
	for ; s.More(); s.EndLine() {
		word := string(s.Keyword())
		if word == "newmtl" {
			materials = current.appendTo(materials)
			nan := math.NaN()
			current = &statements{Material{Name: s.Rest(), Color: geom.Vec{0.8, 0.8, 0.8}}, geom.Vec{1, 1, 1}, nan, nan, nan, nan}
		} else if current != nil {
			if err := current.read(word, &s); err != nil {
				return nil, err
			}
		}
	}
	return current.appendTo(materials), nil
}

func (m *statements) read(keyword string, s *text.Scanner) (err error) {
	switch keyword {
	case "kd":
		return readColor(s, &m.Color)
	case "ks":
		return readColor(s, &m.specular)
	case "ke":
		return readColor(s, &m.Emissive)
	case "ns":
		m.shininess, err = s.Number()
	case "d":
		accept(s, "-halo")
		m.dissolve, err = s.Number()
	case "tr":
		m.transparency, err = s.Number()
	case "pr":
		m.pbr, err = s.Number()
	case "pm":
		m.Metallic, err = s.Number()
	case "map_kd":
		m.ColorMap = readMap(s)
	case "map_d":
		m.OpacityMap = readMap(s)
	case "map_ke":
		m.EmissiveMap = readMap(s)
	case "norm", "map_bump", "bump":
		m.BumpMap = readMap(s)
	}
	return err
}

// appendTo settles what the statements mean and appends the material, if there is one.
func (m *statements) appendTo(materials []Material) []Material {
	if m == nil {
		return materials
	}
	// Writers disagree on whether Tr is transparency or opacity. Nobody exports an invisible
	// object, so a lone "Tr 1" is opaque.
	switch m.Opacity = 1; {
	case m.dissolve >= 0:
		m.Opacity = min(m.dissolve, 1)
	case m.transparency > 0 && m.transparency < 1:
		m.Opacity = 1 - m.transparency
	}
	switch m.Roughness = 0.6; {
	case m.pbr >= 0:
		m.Roughness = min(m.pbr, 1)
	case m.specular == geom.Vec{}:
		m.Roughness = 1
	case m.shininess > 0: // the GGX lobe as wide as Blinn-Phong's (Walter et al., 2007)
		m.Roughness = math.Sqrt(math.Sqrt(2 / (m.shininess + 2)))
	}
	return append(materials, m.Material)
}

// readColor reads "r g b" or one grey level, and skips the spectral and CIE forms.
func readColor(s *text.Scanner, color *geom.Vec) error {
	if accept(s, "spectral") || accept(s, "xyz") {
		return nil
	}
	n, err := s.Numbers(color[:], 1)
	if n < len(color) {
		color[1], color[2] = color[0], color[0]
	}
	return err
}

// accept passes the next word if it is the given one.
func accept(s *text.Scanner, word string) bool {
	ahead := *s
	if string(ahead.Keyword()) != word {
		return false
	}
	*s = ahead
	return true
}

// readMap reads options and then a file name, which may hold spaces.
func readMap(s *text.Scanner) Map {
	m := Map{Scale: [3]float64{1, 1, 1}}
	strength := []float64{1}
	for {
		start := *s
		switch string(s.Keyword()) {
		case "-o":
			readOption(s, m.Offset[:])
		case "-s":
			readOption(s, m.Scale[:])
		case "-bm":
			readOption(s, strength)
		case "-t":
			readOption(s, make([]float64, 3))
		case "-mm":
			readOption(s, make([]float64, 2))
		case "-clamp":
			m.Clamp = string(s.Keyword()) == "on"
		case "-blendu", "-blendv", "-boost", "-cc", "-colorspace", "-imfchan", "-texres", "-type":
			s.Word()
		default:
			*s = start
			m.File, m.Strength = s.Rest(), strength[0]
			return m
		}
	}
}

// readOption fills values for as long as numbers follow.
func readOption(s *text.Scanner, values []float64) {
	for i := range values {
		ahead := *s
		value, err := strconv.ParseFloat(string(ahead.Word()), 64)
		if err != nil {
			return
		}
		values[i], *s = value, ahead
	}
}

// Maps returns the material's texture statements.
func (m *Material) Maps() []*Map {
	return []*Map{&m.ColorMap, &m.OpacityMap, &m.EmissiveMap, &m.BumpMap}
}
