package irmath

import "github.com/kiln/kiln/jit/ir"

// Comparison is numbered as VkCompareOp: a bit each for less, equal and greater.
type Comparison uint8

// The comparisons.
const (
	Never Comparison = iota
	Less
	Equal
	LessOrEqual
	Greater
	NotEqual
	GreaterOrEqual
	Always
)

type ordered[T any] interface {
	Eq(T) ir.Mask
	Ne(T) ir.Mask
	Lt(T) ir.Mask
	Le(T) ir.Mask
}

// Compare tests x, on the left, against y.
func Compare[T ordered[T]](b *ir.Builder, op Comparison, x, y T) ir.Mask {
	switch op {
	case Less:
		return x.Lt(y)
	case Equal:
		return x.Eq(y)
	case LessOrEqual:
		return x.Le(y)
	case Greater:
		return y.Lt(x)
	case NotEqual:
		return x.Ne(y)
	case GreaterOrEqual:
		return y.Le(x)
	}
	return b.Bool(op == Always)
}
