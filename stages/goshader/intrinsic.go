package goshader

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"github.com/kiln/kiln/stages/internal/spv"
)

// An intrinsic lowers a function of a provided package to instructions. The other functions of those packages are
// compiled from their bodies.
type intrinsic func(intrinsicCall) value

type intrinsicCall struct {
	*function
	name string
	args []value // loaded, with the receiver first
	t    *typ    // of the result
}

// intrinsicFor returns the lowering of a provided function, or nil.
func intrinsicFor(d *ast.FuncDecl) intrinsic {
	switch receiver, name := receiverName(d), d.Name.Name; {
	case textureKinds[receiver] != nil:
		return lowerTexture
	case receiver == "Stream":
		return lowerStream
	case strings.HasPrefix(receiver, "Mat"):
		return matrixIntrinsics[name]
	case strings.HasPrefix(receiver, "IVec") && strings.HasPrefix(name, "Div"):
		return nil // for Go's result on overflow
	case receiver != "" && strings.Trim(name, "XYZW") == "":
		return swizzle
	}
	return intrinsics[d.Name.Name]
}

var matrixIntrinsics = map[string]intrinsic{
	"Mul": core(spv.OpMatrixTimesMatrix), "MulVec": core(spv.OpMatrixTimesVector), "Scale": core(spv.OpMatrixTimesScalar),
	"Transpose": core(spv.OpTranspose), "Determinant": extended(spv.GLSLDeterminant), "Inverse": extended(spv.GLSLMatrixInverse),
	"Add": addColumns,
}

// addColumns adds matrices in place of a call, so that the sums can fuse with products.
func addColumns(c intrinsicCall) value {
	columns := make([]value, c.t.n)
	for i := range columns {
		columns[i] = c.op(spv.OpFAdd, c.t.elem, c.part(c.args[0], i), c.part(c.args[1], i))
	}
	return c.compose(c.t, columns...)
}

// intrinsics holds functions and the methods of vectors, which share their names.
var intrinsics = map[string]intrinsic{
	"V2": construct, "V3": construct, "V4": construct, "Vec3": construct, "Vec4": construct,
	"IV2": construct, "IV3": construct, "IV4": construct, "IVec3": construct, "IVec4": construct,
	"UV2": construct, "UV3": construct, "UV4": construct, "UVec3": construct, "UVec4": construct,
	"Splat2": splat, "Splat3": splat, "Splat4": splat, "Float": convert, "Int": convert, "Uint": convert,
	"At": core(spv.OpVectorExtractDynamic), "Select": core(spv.OpSelect),

	"Add": arithmetic(token.ADD), "Sub": arithmetic(token.SUB), "Mul": arithmetic(token.MUL), "Div": arithmetic(token.QUO),
	"AddScalar": arithmetic(token.ADD), "Scale": arithmetic(token.MUL), "DivScalar": arithmetic(token.QUO),
	"Neg": core(spv.OpFNegate), "Mod": widened(core(spv.OpFMod)), "Min": extreme, "Max": extreme,
	"IsNaN": core(spv.OpIsNan), "IsInf": core(spv.OpIsInf),

	"Abs": extended(spv.GLSLFAbs), "Sign": extended(spv.GLSLFSign), "Floor": extended(spv.GLSLFloor), "Ceil": extended(spv.GLSLCeil),
	"Trunc": extended(spv.GLSLTrunc), "Round": extended(spv.GLSLRoundEven), "Fract": extended(spv.GLSLFract),
	"Clamp": widened(extended(spv.GLSLFClamp)), "Saturate": saturate,
	"Mix": widened(extended(spv.GLSLFMix)), "MixEach": extended(spv.GLSLFMix),
	"Step": stepping(spv.GLSLStep), "SmoothStep": stepping(spv.GLSLSmoothStep),

	"Sqrt": extended(spv.GLSLSqrt), "InverseSqrt": extended(spv.GLSLInverseSqrt), "Pow": widened(extended(spv.GLSLPow)),
	"Exp": extended(spv.GLSLExp), "Exp2": extended(spv.GLSLExp2), "Log": extended(spv.GLSLLog), "Log2": extended(spv.GLSLLog2),
	"Radians": extended(spv.GLSLRadians), "Degrees": extended(spv.GLSLDegrees),
	"Sin": extended(spv.GLSLSin), "Cos": extended(spv.GLSLCos), "Tan": extended(spv.GLSLTan),
	"Asin": extended(spv.GLSLAsin), "Acos": extended(spv.GLSLAcos), "Atan": extended(spv.GLSLAtan), "Atan2": extended(spv.GLSLAtan2),
	"Sinh": extended(spv.GLSLSinh), "Cosh": extended(spv.GLSLCosh), "Tanh": extended(spv.GLSLTanh),

	"Dot": core(spv.OpDot), "Length": extended(spv.GLSLLength), "Distance": extended(spv.GLSLDistance), "Cross": extended(spv.GLSLCross),
	"Normalize": extended(spv.GLSLNormalize), "Reflect": extended(spv.GLSLReflect), "Refract": extended(spv.GLSLRefract),

	"PackUnorm4x8": extended(spv.GLSLPackUnorm4x8), "UnpackUnorm4x8": extended(spv.GLSLUnpackUnorm4x8),
	"PackSnorm4x8": extended(spv.GLSLPackSnorm4x8), "UnpackSnorm4x8": extended(spv.GLSLUnpackSnorm4x8),
	"PackUnorm2x16": extended(spv.GLSLPackUnorm2x16), "UnpackUnorm2x16": extended(spv.GLSLUnpackUnorm2x16),
	"PackSnorm2x16": extended(spv.GLSLPackSnorm2x16), "UnpackSnorm2x16": extended(spv.GLSLUnpackSnorm2x16),
	"PackHalf2x16": extended(spv.GLSLPackHalf2x16), "UnpackHalf2x16": extended(spv.GLSLUnpackHalf2x16),

	"Float32bits": core(spv.OpBitcast), "Float32frombits": core(spv.OpBitcast),
	"OnesCount32": core(spv.OpBitCount), "Reverse32": core(spv.OpBitReverse),
	"findMSB": extended(spv.GLSLFindUMsb), "findLSB": extended(spv.GLSLFindILsb),

	"DFdx": derivative(spv.OpDPdx), "DFdy": derivative(spv.OpDPdy), "Fwidth": derivative(spv.OpFwidth),
	"Discard": discard, "Barrier": barrier, "Discarded": plainOnly,

	"AtomicAdd": atomic(spv.OpAtomicIAdd, spv.OpAtomicIAdd), "AtomicMin": atomic(spv.OpAtomicSMin, spv.OpAtomicUMin),
	"AtomicMax": atomic(spv.OpAtomicSMax, spv.OpAtomicUMax), "AtomicAnd": atomic(spv.OpAtomicAnd, spv.OpAtomicAnd),
	"AtomicOr": atomic(spv.OpAtomicOr, spv.OpAtomicOr), "AtomicXor": atomic(spv.OpAtomicXor, spv.OpAtomicXor),
	"AtomicSwap":        atomic(spv.OpAtomicExchange, spv.OpAtomicExchange),
	"AtomicCompareSwap": atomic(spv.OpAtomicCompareExchange, spv.OpAtomicCompareExchange),
}

func core(op spv.Op) intrinsic {
	return func(c intrinsicCall) value { return c.op(op, c.t, c.args...) }
}

func extended(op spv.GLSL) intrinsic {
	return func(c intrinsicCall) value { return c.ext(op, c.t, c.args...) }
}

// widened applies lower after making vectors of scalar arguments.
func widened(lower intrinsic) intrinsic {
	return func(c intrinsicCall) value {
		for i := range c.args {
			c.args[i] = c.widen(c.args[i], c.t)
		}
		return lower(c)
	}
}

func construct(c intrinsicCall) value { return c.compose(c.t, c.args...) }

func splat(c intrinsicCall) value { return c.widen(c.args[0], c.t) }

func convert(c intrinsicCall) value { return c.convert(c.args[0], c.t) }

func swizzle(c intrinsicCall) value {
	args := []uint32{c.args[0].id, c.args[0].id}
	for _, letter := range c.name {
		args = append(args, uint32(strings.IndexRune("XYZW", letter)))
	}
	return value{t: c.t, id: c.emit(spv.OpVectorShuffle, c.typeID(c.t), args...)}
}

func arithmetic(op token.Token) intrinsic {
	return func(c intrinsicCall) value {
		if op == token.MUL && c.args[1].t.kind == kindFloat {
			return c.op(spv.OpVectorTimesScalar, c.t, c.args...)
		}
		return c.op(operators[op].of(c.t), c.t, c.args[0], c.widen(c.args[1], c.t))
	}
}

func extreme(c intrinsicCall) value {
	return c.ext(extremes[strings.ToLower(c.name)].of(c.t), c.t, c.args...)
}

func saturate(c intrinsicCall) value {
	return c.ext(spv.GLSLFClamp, c.t, c.args[0], c.widen(c.float(0), c.t), c.widen(c.float(1), c.t))
}

// stepping lowers a step, whose instruction takes last what a method has as its receiver.
func stepping(op spv.GLSL) intrinsic {
	return widened(func(c intrinsicCall) value {
		if c.t.kind == kindVector {
			c.args = append(c.args[1:], c.args[0])
		}
		return c.ext(op, c.t, c.args...)
	})
}

// require refuses something outside its stage. A library's stage is not known.
func (f *function) require(stage, what string) {
	if f.stage != nil && f.stage.name != stage {
		f.invalid("%s works only in a %s shader, and the %s shader %s reaches it", what, stage, f.stage.name, f.calling[0].Name.Name)
	}
}

func derivative(op spv.Op) intrinsic {
	return func(c intrinsicCall) value {
		c.require("fragment", c.name)
		return c.op(op, c.t, c.args...)
	}
}

func discard(c intrinsicCall) value {
	c.require("fragment", "sl.Discard")
	c.do(spv.OpKill)
	return value{}
}

func plainOnly(c intrinsicCall) value {
	c.unsupported("sl.%s is for plain Go only", c.name)
	return value{}
}

func barrier(c intrinsicCall) value {
	c.require("compute", "sl.Barrier")
	const all = spv.MemorySemanticsAcquireRelease | spv.MemorySemanticsWorkgroupMemory | spv.MemorySemanticsUniformMemory | spv.MemorySemanticsImageMemory
	scope := c.uint(uint32(spv.ScopeWorkgroup)).id
	c.do(spv.OpControlBarrier, scope, scope, c.uint(uint32(all)).id)
	return value{}
}

func atomic(signed, unsigned spv.Op) intrinsic {
	return func(c intrinsicCall) value {
		at, scope, relaxed := c.args[0].at, spv.ScopeDevice, c.zero(c.basic(types.Uint32))
		if at.root.class == spv.StorageClassWorkgroup {
			scope = spv.ScopeWorkgroup
		} else if at.root.class != spv.StorageClassStorageBuffer {
			c.invalid("sl.%s needs a pointer into a buffer or a shared variable", c.name)
		}
		args := []value{{id: c.write(at)}, c.uint(uint32(scope)), relaxed, c.args[1]}
		if signed == spv.OpAtomicCompareExchange {
			args = append(args[:3], relaxed, c.args[2], c.args[1])
		}
		return c.op(byKind[spv.Op]{0, signed, unsigned}.of(c.t), c.t, args...)
	}
}

func lowerStream(c intrinsicCall) value {
	if c.name == "EndPrimitive" {
		c.do(spv.OpEndPrimitive)
		return value{}
	}
	c.useAll(c.args[1].t)
	c.output(c.stream, c.args[1], nil)
	c.do(spv.OpEmitVertex)
	return value{}
}
