package ir

// An Op is an operation. In the comments a, b, c and d are the operands in order, p is a pointer
// operand, and every address has Imm bytes added to it. Offsets are unsigned, and below 2^31.
// An arithmetic op that gives a NaN may give any NaN; all other results are exact.
type Op uint8

// The operations.
const (
	OpNop Op = iota

	OpConst // the bits Imm in every lane
	OpLanes // lane i is Data[Imm+i]
	OpArg   // the routine's argument
	OpAlloc // the address of byte Imm of the routine's frame memory, which is 64-byte aligned
	OpTable // the address of Data[Imm]; the table has Aux words

	OpFAdd
	OpFSub
	OpFMul
	OpFDiv
	OpFMA  // a*b + c, rounded once
	OpFMin // a < b ? a : b
	OpFMax // a > b ? a : b
	OpFNeg // flips the sign bit
	OpFAbs // clears the sign bit
	OpSqrt
	OpFloor
	OpCeil
	OpTrunc
	OpRoundEven
	OpFEq
	OpFNe // true on NaN; the other comparisons are false
	OpFLt
	OpFLe
	OpToInt    // truncates; 0x80000000 when out of range or NaN
	OpRoundInt // rounds to even; 0x80000000 when out of range or NaN
	OpToFloat  // signed, rounds to even
	OpToHalf   // rounds to even; the high 16 bits are zero
	OpFromHalf // ignores the high 16 bits

	OpAdd
	OpSub
	OpMul
	OpMulHiU
	OpAbs
	OpMin
	OpMax
	OpMinU
	OpMaxU
	OpAnd    // of words or of masks, like the next three
	OpOr     //
	OpXor    //
	OpAndNot // a &^ b
	OpNot    // of a mask
	OpShl    // b is always within 0..31, as in the next two
	OpShr
	OpSar
	OpShlN // by Imm, within 1..31, as in the next two
	OpShrN
	OpSarN
	OpPopCount
	OpClz // 32 for zero
	OpCtz // 32 for zero
	OpEq
	OpNe
	OpLt
	OpLe
	OpLtU
	OpLeU
	OpSelect // a ? b : c, for F32, I32 and Ptr

	OpAdd16 // on both halves of each lane, down to OpSubSatU16
	OpSub16
	OpMul16
	OpMulHiU16
	OpMulRound16 // (a*b + 0x4000) >> 15, signed, wrapping
	OpShr16N     // by Imm, within 1..15
	OpSar16N
	OpMinU16
	OpAddSatU16
	OpSubSatU16
	OpDot16 // the sum of the two signed products of halves, wrapping
	OpBytes // byte i of the result is the byte of a that byte i of Imm names, or zero for 0xff

	OpSplat   // the Scalar a, an I32 or a Mask, as a Uniform vector
	OpFirst   // the Uniform vector of words a as a Scalar
	OpExtract // lane b of a; b is always below the number of lanes
	OpAny     // whether any lane of the mask a is set
	OpBits    // bit i is lane 32*Imm+i of the mask a; bits past the last lane are zero
	OpMaskOf  // lane i is bit i%32 of a
	OpSwizzle // in each quad, lane i is lane Imm>>2i&3 of a (pshufd)
	OpMix     // as OpSwizzle, but lanes 2 and 3 are taken from b (shufps)
	OpZipLo   // each quad is a0 b0 a1 b1
	OpZipHi   // each quad is a2 b2 a3 b3
	OpShuffle // lane i is lane b[i] of a; b is always below the number of lanes

	OpPtrAdd     // p + Imm + b, where b is unsigned or None
	OpLoad       // Aux bytes (1, 2, 4; 8 for a Ptr) at p, zero-extended, the same in every lane
	OpLoadLanes  // lane i is the Aux bytes (1, 2, 4) at p + i*Aux, zero-extended
	OpLookup     // lane i is word b[i]&15 of the 16 words at p
	OpGather     // lane i is the Aux bytes (1, 2, 4) at p + b[i], zero-extended; reads no others
	OpLoadQuads  // quad q is the 16 bytes at p + b[4q+Aux]
	OpLoadPairs  // quad q is the 8 bytes at p + b[4q+2*Aux], then the 8 at p + b[4q+2*Aux+1]
	OpLoadQuad   // every quad is the 16 bytes at p
	OpInsertQuad // b, with quad Aux replaced by the 16 bytes at p
	OpStoreQuad  // quad Aux of b to p
	OpStore      // the low Aux bytes (1, 2, 4; 8 for a Ptr) of b to p
	OpStoreLanes // where the mask c is set, the low Aux bytes (1, 2, 4) of b[i] to p + i*Aux
	OpScatter    // where the mask d is set, in lane order, the low Aux bytes of c[i] to p + b[i]
	OpStoreQuads // where lane 4q+Aux of the mask d is set, in order, quad q of c to p + b[4q+Aux]
	OpAppend     // the lanes of b where the mask c is set, packed, to p; may spoil the rest of 4*Lanes bytes
	OpPrefetch   // a hint about p, which may be any address
	OpAtomicAdd  // adds b to the word at p and gives the old word; sequentially consistent
	OpAtomicSwap // replaces the word at p by c if it equals b, and gives the old word; likewise
	OpFence      // orders all earlier accesses before all later ones

	OpLabel  // defines label Imm
	OpLoop   // defines label Imm, the head of a loop
	OpPhi    // a parameter of the label before it
	OpJump   // to label Imm, with the arguments that Aux refers to
	OpBranch // as OpJump if a, or if not a under FlagUnless
	OpPoll   // takes Imm, about the instructions of one turn of the loop, from the budget; suspends if it is spent
	OpYield  // suspends the routine
	OpReturn

	OpUndef    // any bits
	OpBitcast  // the bits of a as the other of F32 and I32
	OpDivU     // all ones when b is zero
	OpRow      // lane i is word Aux&3 of the Aux>>2 words (2 or 4) at p + b[i]
	OpAnchor   // p, pointing to constant memory; loads from it move no earlier than this
	OpActive   // the lanes that run this instruction
	OpGet      // variable Imm
	OpSet      // sets variable Imm to a in the active lanes
	OpArray    // declares an array of Imm words for each lane, and zeroes it
	OpArrayGet // element b of array a; b is always in range
	OpArraySet // sets element b of array a to c in the active lanes

	NumOps // the number of operations
)

// Traits are the properties of an op.
type Traits uint16

// The traits.
const (
	Commutes   Traits = 1 << iota // the first two operands may be swapped
	HasScalar                     // has a Scalar form in lowered code
	OnlyScalar                    // has no other form in lowered code
	Reads                         // reads memory or a variable
	Writes                        // has an effect, and so is never removed or moved
	Control                       // is part of control flow, and likewise
	Pinned                        // means something else in another place
	Diverges                      // the result varies even when the operands are uniform
	Reduces                       // the result is uniform even when the operands vary
	Source                        // never appears in lowered form
)

// An Operand describes what an op takes in one position.
type Operand uint8

// The kinds of operand. Those from InPtr on must be uniform, and are Scalar in lowered form.
const (
	InF32     Operand = iota + 1
	InI32             //
	InMask            //
	InSame            // of the result's type
	InAny             // of any type
	InGuard           // a mask, or None for all lanes
	InPtr             //
	InScalar          // an I32
	InOffset          // an I32, or None for zero
	InStored          // an I32 or a Ptr
	InSplated         // of the result's type
)

// IsScalar reports whether the operand must be uniform, and is Scalar in lowered form.
func (o Operand) IsScalar() bool { return o >= InPtr }

// OpInfo is one row of the op table.
type OpInfo struct {
	Name   string
	In     []Operand
	Out    Type // Void also for an op that has the type that its instruction states
	Traits Traits
	Cost   uint8 // rough cost beyond that of an addition, in additions
	// Eval gives one lane of the result from that lane of the operands.
	// It is nil for an op that does not work lane by lane.
	Eval func(a, b, c uint32, imm int32) uint32
}

// Info returns the op's row of the table.
func (op Op) Info() *OpInfo { return &ops[op] }

// Is reports whether the op has any of the traits.
func (op Op) Is(t Traits) bool { return ops[op].Traits&t != 0 }

func (op Op) String() string { return ops[op].Name }

type takes = []Operand

var (
	f1, f2, f3 = takes{InF32}, takes{InF32, InF32}, takes{InF32, InF32, InF32}
	i1, i2     = takes{InI32}, takes{InI32, InI32}
	same2      = takes{InSame, InSame}
	m1, p1     = takes{InMask}, takes{InPtr}
	indexed    = takes{InPtr, InI32}
	scattered  = takes{InPtr, InI32, InI32, InGuard}
)

const scalarOnly = HasScalar | OnlyScalar

var ops = [NumOps]OpInfo{
	OpNop:   {"nop", nil, Void, 0, 0, nil},
	OpConst: {"const", nil, Void, HasScalar, 0, nil},
	OpLanes: {"lanes", nil, TypeI32, Diverges, 0, nil},
	OpArg:   {"arg", nil, TypePtr, scalarOnly, 0, nil},
	OpAlloc: {"alloc", nil, TypePtr, scalarOnly, 0, nil},
	OpTable: {"table", nil, TypePtr, scalarOnly, 0, nil},

	OpFAdd:      {"fadd", f2, TypeF32, Commutes, 0, float2(func(a, b float32) float32 { return a + b })},
	OpFSub:      {"fsub", f2, TypeF32, 0, 0, float2(func(a, b float32) float32 { return a - b })},
	OpFMul:      {"fmul", f2, TypeF32, Commutes, 0, float2(func(a, b float32) float32 { return a * b })},
	OpFDiv:      {"fdiv", f2, TypeF32, 0, 5, float2(func(a, b float32) float32 { return a / b })},
	OpFMA:       {"fma", f3, TypeF32, Commutes, 0, evalFMA},
	OpFMin:      {"fmin", f2, TypeF32, 0, 0, word2(func(a, b uint32) uint32 { return pick(float(a) < float(b), a, b) })},
	OpFMax:      {"fmax", f2, TypeF32, 0, 0, word2(func(a, b uint32) uint32 { return pick(float(a) > float(b), a, b) })},
	OpFNeg:      {"fneg", f1, TypeF32, 0, 0, word1(func(a uint32) uint32 { return a ^ signBit })},
	OpFAbs:      {"fabs", f1, TypeF32, 0, 0, word1(func(a uint32) uint32 { return a &^ signBit })},
	OpSqrt:      {"sqrt", f1, TypeF32, 0, 8, evalSqrt},
	OpFloor:     {"floor", f1, TypeF32, 0, 0, evalFloor},
	OpCeil:      {"ceil", f1, TypeF32, 0, 0, evalCeil},
	OpTrunc:     {"trunc", f1, TypeF32, 0, 0, evalTrunc},
	OpRoundEven: {"roundeven", f1, TypeF32, 0, 0, evalRoundEven},
	OpFEq:       {"feq", f2, TypeMask, Commutes, 0, test(func(a, b uint32) bool { return float(a) == float(b) })},
	OpFNe:       {"fne", f2, TypeMask, Commutes, 0, test(func(a, b uint32) bool { return float(a) != float(b) })},
	OpFLt:       {"flt", f2, TypeMask, 0, 0, test(func(a, b uint32) bool { return float(a) < float(b) })},
	OpFLe:       {"fle", f2, TypeMask, 0, 0, test(func(a, b uint32) bool { return float(a) <= float(b) })},
	OpToInt:     {"toint", f1, TypeI32, 0, 0, word1(toInt)},
	OpRoundInt:  {"roundint", f1, TypeI32, 0, 0, word1(func(a uint32) uint32 { return toInt(evalRoundEven(a, 0, 0, 0)) })},
	OpToFloat:   {"tofloat", i1, TypeF32, 0, 0, word1(func(a uint32) uint32 { return word(float32(int32(a))) })},
	OpToHalf:    {"tohalf", f1, TypeI32, 0, 2, word1(toHalf)},
	OpFromHalf:  {"fromhalf", i1, TypeF32, 0, 2, word1(fromHalf)},

	OpAdd:      {"add", i2, TypeI32, HasScalar | Commutes, 0, word2(func(a, b uint32) uint32 { return a + b })},
	OpSub:      {"sub", i2, TypeI32, HasScalar, 0, word2(func(a, b uint32) uint32 { return a - b })},
	OpMul:      {"mul", i2, TypeI32, HasScalar | Commutes, 1, word2(func(a, b uint32) uint32 { return a * b })},
	OpMulHiU:   {"mulhiu", i2, TypeI32, HasScalar | Commutes, 5, word2(mulHiU)},
	OpAbs:      {"abs", i1, TypeI32, 0, 0, word1(func(a uint32) uint32 { return pick(int32(a) < 0, -a, a) })},
	OpMin:      {"min", i2, TypeI32, HasScalar | Commutes, 0, word2(func(a, b uint32) uint32 { return pick(int32(a) < int32(b), a, b) })},
	OpMax:      {"max", i2, TypeI32, HasScalar | Commutes, 0, word2(func(a, b uint32) uint32 { return pick(int32(a) > int32(b), a, b) })},
	OpMinU:     {"minu", i2, TypeI32, HasScalar | Commutes, 0, word2(func(a, b uint32) uint32 { return min(a, b) })},
	OpMaxU:     {"maxu", i2, TypeI32, HasScalar | Commutes, 0, word2(func(a, b uint32) uint32 { return max(a, b) })},
	OpAnd:      {"and", same2, Void, HasScalar | Commutes, 0, word2(func(a, b uint32) uint32 { return a & b })},
	OpOr:       {"or", same2, Void, HasScalar | Commutes, 0, word2(func(a, b uint32) uint32 { return a | b })},
	OpXor:      {"xor", same2, Void, HasScalar | Commutes, 0, word2(func(a, b uint32) uint32 { return a ^ b })},
	OpAndNot:   {"andnot", same2, Void, HasScalar, 0, word2(func(a, b uint32) uint32 { return a &^ b })},
	OpNot:      {"not", m1, TypeMask, HasScalar, 0, word1(func(a uint32) uint32 { return ^a })},
	OpShl:      {"shl", i2, TypeI32, HasScalar, 0, word2(func(a, b uint32) uint32 { return a << (b & 31) })},
	OpShr:      {"shr", i2, TypeI32, HasScalar, 0, word2(func(a, b uint32) uint32 { return a >> (b & 31) })},
	OpSar:      {"sar", i2, TypeI32, HasScalar, 0, word2(func(a, b uint32) uint32 { return uint32(int32(a) >> (b & 31)) })},
	OpShlN:     {"shln", i1, TypeI32, HasScalar, 0, withImm(func(a, n uint32) uint32 { return a << n })},
	OpShrN:     {"shrn", i1, TypeI32, HasScalar, 0, withImm(func(a, n uint32) uint32 { return a >> n })},
	OpSarN:     {"sarn", i1, TypeI32, HasScalar, 0, withImm(func(a, n uint32) uint32 { return uint32(int32(a) >> n) })},
	OpPopCount: {"popcount", i1, TypeI32, scalarOnly, 6, evalPopCount},
	OpClz:      {"clz", i1, TypeI32, scalarOnly, 6, evalClz},
	OpCtz:      {"ctz", i1, TypeI32, scalarOnly, 6, evalCtz},
	OpEq:       {"eq", i2, TypeMask, HasScalar | Commutes, 0, test(func(a, b uint32) bool { return a == b })},
	OpNe:       {"ne", i2, TypeMask, HasScalar | Commutes, 0, test(func(a, b uint32) bool { return a != b })},
	OpLt:       {"lt", i2, TypeMask, HasScalar, 0, test(func(a, b uint32) bool { return int32(a) < int32(b) })},
	OpLe:       {"le", i2, TypeMask, HasScalar, 0, test(func(a, b uint32) bool { return int32(a) <= int32(b) })},
	OpLtU:      {"ltu", i2, TypeMask, HasScalar, 0, test(func(a, b uint32) bool { return a < b })},
	OpLeU:      {"leu", i2, TypeMask, HasScalar, 0, test(func(a, b uint32) bool { return a <= b })},
	OpSelect:   {"select", takes{InMask, InSame, InSame}, Void, HasScalar, 0, evalSelect},

	OpAdd16:      {"add16", i2, TypeI32, Commutes, 0, halves(func(a, b uint32) uint32 { return a + b })},
	OpSub16:      {"sub16", i2, TypeI32, 0, 0, halves(func(a, b uint32) uint32 { return a - b })},
	OpMul16:      {"mul16", i2, TypeI32, Commutes, 0, halves(func(a, b uint32) uint32 { return a * b })},
	OpMulHiU16:   {"mulhiu16", i2, TypeI32, Commutes, 0, halves(func(a, b uint32) uint32 { return a * b >> 16 })},
	OpMulRound16: {"mulround16", i2, TypeI32, Commutes, 0, halves(func(a, b uint32) uint32 { return (signed16(a)*signed16(b) + 0x4000) >> 15 })},
	OpShr16N:     {"shr16n", i1, TypeI32, 0, 0, halvesImm(func(a, n uint32) uint32 { return a >> n })},
	OpSar16N:     {"sar16n", i1, TypeI32, 0, 0, halvesImm(func(a, n uint32) uint32 { return signed16(a) >> n })},
	OpMinU16:     {"minu16", i2, TypeI32, Commutes, 0, halves(func(a, b uint32) uint32 { return min(a, b) })},
	OpAddSatU16:  {"addsatu16", i2, TypeI32, Commutes, 0, halves(func(a, b uint32) uint32 { return min(a+b, 0xffff) })},
	OpSubSatU16:  {"subsatu16", i2, TypeI32, 0, 0, halves(func(a, b uint32) uint32 { return a - min(a, b) })},
	OpDot16:      {"dot16", i2, TypeI32, Commutes, 0, word2(dot16)},
	OpBytes:      {"bytes", i1, TypeI32, 0, 0, withImm(shuffleBytes)},

	OpSplat:   {"splat", takes{InSplated}, Void, 0, 1, nil},
	OpFirst:   {"first", i1, TypeI32, scalarOnly | Reduces, 1, nil},
	OpExtract: {"extract", takes{InI32, InScalar}, TypeI32, scalarOnly | Reduces, 3, nil},
	OpAny:     {"any", m1, TypeMask, scalarOnly | Reduces, 1, nil},
	OpBits:    {"bits", m1, TypeI32, scalarOnly | Reduces, 1, nil},
	OpMaskOf:  {"maskof", takes{InScalar}, TypeMask, Diverges, 1, nil},
	OpSwizzle: {"swizzle", i1, TypeI32, 0, 0, nil},
	OpMix:     {"mix", i2, TypeI32, Diverges, 0, nil},
	OpZipLo:   {"ziplo", i2, TypeI32, Diverges, 0, nil},
	OpZipHi:   {"ziphi", i2, TypeI32, Diverges, 0, nil},
	OpShuffle: {"shuffle", i2, TypeI32, 0, 4, nil},

	OpPtrAdd:     {"ptradd", takes{InPtr, InOffset}, TypePtr, scalarOnly, 0, nil},
	OpLoad:       {"load", p1, Void, HasScalar | Reads, 0, nil},
	OpLoadLanes:  {"loadlanes", p1, TypeI32, Reads | Diverges, 0, nil},
	OpLookup:     {"lookup", indexed, TypeI32, Reads, 1, nil},
	OpGather:     {"gather", indexed, TypeI32, Reads, 30, nil},
	OpLoadQuads:  {"loadquads", indexed, TypeI32, Reads | Diverges, 8, nil},
	OpLoadPairs:  {"loadpairs", indexed, TypeI32, Reads | Diverges, 16, nil},
	OpLoadQuad:   {"loadquad", p1, TypeI32, Reads | Diverges, 0, nil},
	OpInsertQuad: {"insertquad", indexed, TypeI32, Reads | Diverges, 1, nil},
	OpStoreQuad:  {"storequad", indexed, Void, Writes, 1, nil},
	OpStore:      {"store", takes{InPtr, InStored}, Void, Writes, 0, nil},
	OpStoreLanes: {"storelanes", takes{InPtr, InI32, InGuard}, Void, Writes, 1, nil},
	OpScatter:    {"scatter", scattered, Void, Writes, 60, nil},
	OpStoreQuads: {"storequads", scattered, Void, Writes, 12, nil},
	OpAppend:     {"append", takes{InPtr, InI32, InMask}, Void, Writes, 4, nil},
	OpPrefetch:   {"prefetch", p1, Void, Writes, 0, nil},
	OpAtomicAdd:  {"atomicadd", takes{InPtr, InScalar}, TypeI32, scalarOnly | Writes, 100, nil},
	OpAtomicSwap: {"atomicswap", takes{InPtr, InScalar, InScalar}, TypeI32, scalarOnly | Writes, 100, nil},
	OpFence:      {"fence", nil, Void, Writes, 60, nil},

	OpLabel:  {"label", nil, Void, Control, 0, nil},
	OpLoop:   {"loop", nil, Void, Control, 0, nil},
	OpPhi:    {"phi", nil, Void, HasScalar | Pinned | Diverges, 0, nil},
	OpJump:   {"jump", nil, Void, Control, 0, nil},
	OpBranch: {"branch", m1, Void, Control, 1, nil},
	OpPoll:   {"poll", nil, Void, Writes, 0, nil},
	OpYield:  {"yield", nil, Void, Writes, 100, nil},
	OpReturn: {"return", nil, Void, Control, 0, nil},

	OpUndef:    {"undef", nil, Void, Source, 0, nil},
	OpBitcast:  {"bitcast", takes{InAny}, Void, Source, 0, word1(func(a uint32) uint32 { return a })},
	OpDivU:     {"divu", i2, TypeI32, Source, 40, word2(divU)},
	OpRow:      {"row", indexed, TypeI32, Source | Reads, 15, nil},
	OpAnchor:   {"anchor", p1, TypePtr, Source, 0, nil},
	OpActive:   {"active", nil, TypeMask, Source | Pinned | Diverges, 0, nil},
	OpGet:      {"get", nil, Void, Source | Pinned | Diverges, 0, nil},
	OpSet:      {"set", takes{InAny}, Void, Source | Writes, 0, nil},
	OpArray:    {"array", nil, Void, Source | Pinned, 4, nil},
	OpArrayGet: {"arrayget", takes{InAny, InI32}, TypeI32, Source | Reads | Diverges, 8, nil},
	OpArraySet: {"arrayset", takes{InAny, InI32, InI32}, Void, Source | Writes, 8, nil},
}
