package ply

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/scene/internal/text"
)

// cursor is a place in the body of a file. A copy is a bookmark.
type cursor struct {
	text  text.Scanner // for ASCII
	data  []byte
	pos   int              // for binary
	order binary.ByteOrder // nil for ASCII
}

// row is one instance of an element, indexed like its properties.
type row struct {
	values []float64
	lists  [][]float64
}

func (c *cursor) where() string {
	if c.order == nil {
		return fmt.Sprint("line ", c.text.Line())
	}
	return fmt.Sprint("offset ", c.pos)
}

func (c *cursor) errorf(format string, args ...any) error {
	return kilnerr.Invalid("%s: %s", c.where(), fmt.Sprintf(format, args...))
}

func (c *cursor) rest() []byte {
	if c.order == nil {
		return c.data[c.text.Offset():]
	}
	return c.data[c.pos:]
}

// checkRoom refuses an element whose count the rest of the file cannot hold.
func (c *cursor) checkRoom(e *element) error {
	var least int64
	for _, p := range e.properties {
		switch {
		case c.order == nil:
			least += int64(len(" 0"))
		case p.length != nil:
			least += int64(p.length.size)
		default:
			least += int64(p.value.size)
		}
	}
	if left := len(c.rest()); least*int64(e.count) > int64(left) {
		return c.errorf("the header counts %d of element %q, more than the remaining %d bytes hold; the file is cut short", e.count, e.name, left)
	}
	return nil
}

// checkEnd refuses data after the last element.
func (c *cursor) checkEnd() error {
	if c.order == nil && c.text.More() || len(bytes.Trim(c.rest(), " \t\r\n\x00\x1a")) > 0 {
		return c.errorf("data continues after the last element; the counts in the header are too small")
	}
	return nil
}

// each reads the rows of e and calls visit, if it is not nil, on each.
func (c *cursor) each(e *element, visit func(*row) error) error {
	if len(e.properties) == 0 {
		return nil
	}
	r := &row{make([]float64, len(e.properties)), make([][]float64, len(e.properties))}
	for i := range e.count {
		if c.order == nil && !c.text.More() {
			return c.errorf("the file ends after %d of the %d of element %q; it is cut short", i, e.count, e.name)
		}
		if err := c.readRow(e, r); err != nil {
			return err
		}
		if visit != nil {
			if err := visit(r); err != nil {
				return fmt.Errorf("%s: %s %d: %w", c.where(), e.name, i, err)
			}
		}
	}
	return nil
}

func (c *cursor) readRow(e *element, r *row) (err error) {
	for i := range e.properties {
		p := &e.properties[i]
		if p.length == nil {
			r.values[i], err = c.value(p.value)
		} else {
			r.lists[i], err = c.list(p, r.lists[i][:0])
		}
		if err != nil {
			return err
		}
	}
	if c.order == nil && len(c.text.Word()) > 0 {
		return c.errorf("this %s has more values than the header gives it properties; check the header's counts too", e.name)
	}
	return nil
}

func (c *cursor) list(p *property, list []float64) ([]float64, error) {
	length, err := c.value(p.length)
	if err != nil {
		return nil, err
	}
	if !isIndex(length, len(c.rest())+1) {
		return nil, c.errorf("list %q claims %v values, which the file cannot hold", p.name, length)
	}
	for range int(length) {
		value, err := c.value(p.value)
		if err != nil {
			return nil, err
		}
		list = append(list, value)
	}
	return list, nil
}

// isIndex reports whether x is a whole number in [0, limit).
func isIndex(x float64, limit int) bool { return x >= 0 && x < float64(limit) && float64(int(x)) == x }

func (c *cursor) value(t *scalar) (float64, error) {
	if c.order == nil {
		return c.text.Number()
	}
	if len(c.data)-c.pos < t.size {
		return 0, c.errorf("the file ends inside an element; it is cut short")
	}
	b := c.data[c.pos:]
	c.pos += t.size
	var bits uint64
	switch t.size {
	case 1:
		bits = uint64(b[0])
	case 2:
		bits = uint64(c.order.Uint16(b))
	case 4:
		bits = uint64(c.order.Uint32(b))
	default:
		bits = c.order.Uint64(b)
	}
	switch unused := 64 - 8*t.size; {
	case t.top == 0 && t.size == 4:
		return float64(math.Float32frombits(uint32(bits))), nil
	case t.top == 0:
		return math.Float64frombits(bits), nil
	case t.signed:
		return float64(int64(bits) << unused >> unused), nil
	}
	return float64(bits), nil
}
