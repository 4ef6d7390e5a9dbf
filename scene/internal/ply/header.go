package ply

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/kiln/kiln/scene/internal/text"
)

// scalar is the type of a value.
type scalar struct {
	names  [2]string
	size   int
	signed bool
	top    float64 // the largest value of an integer; 0 for floating point
}

var scalars = [...]scalar{
	{[2]string{"char", "int8"}, 1, true, 1<<7 - 1},
	{[2]string{"uchar", "uint8"}, 1, false, 1<<8 - 1},
	{[2]string{"short", "int16"}, 2, true, 1<<15 - 1},
	{[2]string{"ushort", "uint16"}, 2, false, 1<<16 - 1},
	{[2]string{"int", "int32"}, 4, true, 1<<31 - 1},
	{[2]string{"uint", "uint32"}, 4, false, 1<<32 - 1},
	{[2]string{"int64", "long"}, 8, true, 1<<63 - 1},
	{[2]string{"uint64", "ulong"}, 8, false, 1<<64 - 1},
	{[2]string{"float", "float32"}, 4, true, 0},
	{[2]string{"double", "float64"}, 8, true, 0},
}

type property struct {
	name          string
	value, length *scalar // length is nil unless the property is a list
}

type element struct {
	name       string
	count      int
	properties []property
}

// find returns the index of the first list or scalar property with one of the names, or -1.
func (e *element) find(list bool, names ...string) int {
	return slices.IndexFunc(e.properties, func(p property) bool {
		return (p.length != nil) == list && slices.Contains(names, p.name)
	})
}

// findAll returns the indices of the scalar properties in the first of the sets, each a list of
// names with spaces between, that the element has whole. It returns nil if there is none.
func (e *element) findAll(sets ...string) []int {
	for _, set := range sets {
		var found []int
		for name := range strings.FieldsSeq(set) {
			found = append(found, e.find(false, name))
		}
		if !slices.Contains(found, -1) {
			return found
		}
	}
	return nil
}

type header struct {
	order    binary.ByteOrder // nil for ASCII
	elements []element
	texture  string
}

// Is reports whether head starts like a PLY file.
func Is(head []byte) bool {
	s := text.NewScanner(head)
	return s.More() && string(s.Keyword()) == "ply"
}

// readHeader reads the header and returns a cursor at the first element.
func readHeader(data []byte) (*header, *cursor, error) {
	s := text.NewScanner(data)
	if !s.More() || string(s.Keyword()) != "ply" {
		return nil, nil, s.Errorf(`a PLY file starts with "ply"`)
	}
	s.EndLine()
	bareCR := !bytes.HasPrefix(data[s.Offset():], []byte("\r\n")) && bytes.HasPrefix(data[s.Offset():], []byte("\r"))
	h, hasFormat := &header{}, false
	for s.More() {
		var err error
		switch word := string(s.Keyword()); word {
		case "format":
			hasFormat, err = true, h.readFormat(&s)
		case "element":
			err = h.readElement(&s)
		case "property":
			err = h.readProperty(&s)
		case "comment", "obj_info":
			if string(s.Keyword()) == "texturefile" && h.texture == "" {
				h.texture = s.Rest()
			}
		case "end_header":
			if !hasFormat {
				return nil, nil, s.Errorf(`the header has no "format" line`)
			}
			s.EndLine()
			// Binary data may start with 0x0A, so after a CR the first line decides whose it is.
			start := min(s.Offset()+1, len(data))
			if !bareCR && bytes.HasPrefix(data[s.Offset():], []byte("\r\n")) {
				start++
			}
			return h, &cursor{text: s, data: data, pos: start, order: h.order}, nil
		default:
			if c := word[0]; c < 'a' && c != '#' || c > 'z' {
				err = s.Errorf(`found %q where a header line belongs; is "end_header" missing?`, word)
			} // else it is a remark, such as old versions of Blender wrote without "comment"
		}
		if err != nil {
			return nil, nil, err
		}
		s.EndLine()
	}
	return nil, nil, s.Errorf(`the file ends before "end_header"; it is cut short`)
}

func (h *header) readFormat(s *text.Scanner) error {
	switch word := s.Keyword(); string(word) {
	case "ascii":
	case "binary_little_endian":
		h.order = binary.LittleEndian
	case "binary_big_endian":
		h.order = binary.BigEndian
	default:
		return s.Errorf("format %q is not ascii, binary_little_endian or binary_big_endian", word)
	}
	return nil
}

func (h *header) readElement(s *text.Scanner) error {
	name, word := string(s.Keyword()), s.Word()
	count, err := strconv.ParseUint(string(word), 10, 31)
	if err != nil {
		return s.Errorf("the count of element %q, %.40q, is not a whole number below 2^31", name, word)
	}
	h.elements = append(h.elements, element{name: name, count: int(count)})
	return nil
}

func (h *header) readProperty(s *text.Scanner) (err error) {
	if len(h.elements) == 0 {
		return s.Errorf("a property comes before any element")
	}
	var p property
	word := s.Keyword()
	if string(word) == "list" {
		if p.length, err = scalarNamed(s, s.Keyword()); err != nil {
			return err
		}
		word = s.Keyword()
	}
	if p.value, err = scalarNamed(s, word); err != nil {
		return err
	}
	p.name = string(s.Keyword())
	e := &h.elements[len(h.elements)-1]
	e.properties = append(e.properties, p)
	return nil
}

func scalarNamed(s *text.Scanner, name []byte) (*scalar, error) {
	for i := range scalars {
		if slices.Contains(scalars[i].names[:], string(name)) {
			return &scalars[i], nil
		}
	}
	return nil, s.Errorf("%q is not a PLY type", name)
}
