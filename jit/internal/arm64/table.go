package arm64

import "github.com/kiln/kiln/jit/internal/mach"

// An op is a row of the table or, from numRows up, something that stands for several.
type op = mach.Op

const (
	// Vectors of floats.
	fadd op = mach.FirstOp + iota
	fsub
	fmul
	fdiv
	fabd
	fmla
	fmls
	fmin
	fmax
	fminnm
	fmaxnm
	fcmeq
	fcmgt
	fcmge
	facgt
	facge
	fneg
	fabs
	fsqrt
	frintm
	frintp
	frintz
	frintn
	fcvtzs
	fcvtns
	fcvtms
	fcvtps
	scvtf
	fcmeqZero
	fcmgtZero
	fcmgeZero
	fcmltZero
	fcmleZero
	fcvtn
	fcvtl

	// Vectors of words.
	add4s
	sub4s
	mul4s
	mla4s
	mls4s
	smin
	smax
	umin
	umax
	ushl
	sshl
	cmeq
	cmgt
	cmge
	cmhi
	cmhs
	cmtst
	addp
	umaxp
	uminp
	abs4s
	neg4s
	cmeqZero
	cmgtZero
	cmgeZero
	cmltZero
	cmleZero
	shl
	sli
	ushr
	sshr
	usra
	ssra
	umull2d
	umullHigh2d
	addv

	// Vectors of bits, bytes and halves.
	and16b
	orr16b
	eor16b
	bic16b
	orn16b
	bsl
	bit
	bif
	mvn16b
	cnt
	addvBytes
	add8h
	sub8h
	mul8h
	mla8h
	mls8h
	umin8h
	uqadd8h
	uqsub8h
	uzp2x8h
	ushr8h
	sshr8h
	umull4s
	umullHigh4s
	smull4s
	smullHigh4s
	rshrn15
	rshrnHigh15
	xtn4h
	xtn8b
	uxtl4s
	uxtl8h

	// Lanes and constants.
	zip1
	zip2
	uzp1
	uzp2
	trn1
	trn2
	zip1x2d
	zip2x2d
	rev64
	ext
	tbl
	tbx
	dupLane
	dupScalar
	umovW
	umovX
	fmovToW
	fmovToX
	fmovFromW
	movi4s
	mvni4s
	movi8h
	fmov4s

	// Scalars.
	addW
	subW
	andW
	orrW
	eorW
	bicW
	ornW
	addWImm
	subWImm
	andWImm
	orrWImm
	eorWImm
	lslW
	lsrW
	asrW
	lslWImm
	lsrWImm
	asrWImm
	ubfx
	mulW
	maddW
	msubW
	umullX
	highHalf
	clz
	rbit
	movX
	movz
	movn
	movzHigh
	movkHigh
	addXImm
	addXPages
	subXImm
	subXPages
	addXUnsigned
	addXSigned
	addXHighHalf
	csel
	csetm
	subsWImm
	subsW

	// Comparisons, from cmpW to tstWImm.
	cmpW
	cmpWImm
	cmnWImm
	cmpXImm
	cmnXImm
	tstW
	tstWImm

	// Loads and stores, with an offset that is a multiple of their size. See addressing for the other forms.
	ldrb
	ldrh
	ldrW
	ldrX
	ldrB
	ldrH
	ldrS
	ldrD
	ldrQ
	strb
	strh
	strW
	strX
	strS
	strD
	strQ
	prfm

	// Other accesses.
	ldpX
	stpX
	ldpQ
	stpQ
	ld1B
	ld1H
	ld1S
	ld1D
	ld1r
	ldaxr
	stlxr
	dmb

	// Control.
	jump
	bcond
	cbz
	cbnz
	tbz
	tbnz
	adr
	br
	ret

	numRows
)

// A row describes one form of an instruction, after the Arm Architecture Reference Manual for A-profile.
//
// Its text is for GNU as. There {d}, {n}, {m} and {a} are the fields at bits 0, 5, 16 and 10; {i}, {x}, {f}
// and {c} are the immediate in decimal, in hexadecimal, as a float and as a condition; {l} is the label;
// and {@} is an address.
type row struct {
	bits uint32
	text string
	imm  field
}

var rows = [numRows]row{
	fadd:      {0x4e20d400, "fadd v{d}.4s, v{n}.4s, v{m}.4s", nil},
	fsub:      {0x4ea0d400, "fsub v{d}.4s, v{n}.4s, v{m}.4s", nil},
	fmul:      {0x6e20dc00, "fmul v{d}.4s, v{n}.4s, v{m}.4s", nil},
	fdiv:      {0x6e20fc00, "fdiv v{d}.4s, v{n}.4s, v{m}.4s", nil},
	fabd:      {0x6ea0d400, "fabd v{d}.4s, v{n}.4s, v{m}.4s", nil},
	fmla:      {0x4e20cc00, "fmla v{d}.4s, v{n}.4s, v{m}.4s", nil},
	fmls:      {0x4ea0cc00, "fmls v{d}.4s, v{n}.4s, v{m}.4s", nil},
	fmin:      {0x4ea0f400, "fmin v{d}.4s, v{n}.4s, v{m}.4s", nil},
	fmax:      {0x4e20f400, "fmax v{d}.4s, v{n}.4s, v{m}.4s", nil},
	fminnm:    {0x4ea0c400, "fminnm v{d}.4s, v{n}.4s, v{m}.4s", nil},
	fmaxnm:    {0x4e20c400, "fmaxnm v{d}.4s, v{n}.4s, v{m}.4s", nil},
	fcmeq:     {0x4e20e400, "fcmeq v{d}.4s, v{n}.4s, v{m}.4s", nil},
	fcmgt:     {0x6ea0e400, "fcmgt v{d}.4s, v{n}.4s, v{m}.4s", nil},
	fcmge:     {0x6e20e400, "fcmge v{d}.4s, v{n}.4s, v{m}.4s", nil},
	facgt:     {0x6ea0ec00, "facgt v{d}.4s, v{n}.4s, v{m}.4s", nil},
	facge:     {0x6e20ec00, "facge v{d}.4s, v{n}.4s, v{m}.4s", nil},
	fneg:      {0x6ea0f800, "fneg v{d}.4s, v{n}.4s", nil},
	fabs:      {0x4ea0f800, "fabs v{d}.4s, v{n}.4s", nil},
	fsqrt:     {0x6ea1f800, "fsqrt v{d}.4s, v{n}.4s", nil},
	frintm:    {0x4e219800, "frintm v{d}.4s, v{n}.4s", nil},
	frintp:    {0x4ea18800, "frintp v{d}.4s, v{n}.4s", nil},
	frintz:    {0x4ea19800, "frintz v{d}.4s, v{n}.4s", nil},
	frintn:    {0x4e218800, "frintn v{d}.4s, v{n}.4s", nil},
	fcvtzs:    {0x4ea1b800, "fcvtzs v{d}.4s, v{n}.4s", nil},
	fcvtns:    {0x4e21a800, "fcvtns v{d}.4s, v{n}.4s", nil},
	fcvtms:    {0x4e21b800, "fcvtms v{d}.4s, v{n}.4s", nil},
	fcvtps:    {0x4ea1a800, "fcvtps v{d}.4s, v{n}.4s", nil},
	scvtf:     {0x4e21d800, "scvtf v{d}.4s, v{n}.4s", nil},
	fcmeqZero: {0x4ea0d800, "fcmeq v{d}.4s, v{n}.4s, #0.0", nil},
	fcmgtZero: {0x4ea0c800, "fcmgt v{d}.4s, v{n}.4s, #0.0", nil},
	fcmgeZero: {0x6ea0c800, "fcmge v{d}.4s, v{n}.4s, #0.0", nil},
	fcmltZero: {0x4ea0e800, "fcmlt v{d}.4s, v{n}.4s, #0.0", nil},
	fcmleZero: {0x6ea0d800, "fcmle v{d}.4s, v{n}.4s, #0.0", nil},
	fcvtn:     {0x0e216800, "fcvtn v{d}.4h, v{n}.4s", nil},
	fcvtl:     {0x0e217800, "fcvtl v{d}.4s, v{n}.4h", nil},

	add4s:       {0x4ea08400, "add v{d}.4s, v{n}.4s, v{m}.4s", nil},
	sub4s:       {0x6ea08400, "sub v{d}.4s, v{n}.4s, v{m}.4s", nil},
	mul4s:       {0x4ea09c00, "mul v{d}.4s, v{n}.4s, v{m}.4s", nil},
	mla4s:       {0x4ea09400, "mla v{d}.4s, v{n}.4s, v{m}.4s", nil},
	mls4s:       {0x6ea09400, "mls v{d}.4s, v{n}.4s, v{m}.4s", nil},
	smin:        {0x4ea06c00, "smin v{d}.4s, v{n}.4s, v{m}.4s", nil},
	smax:        {0x4ea06400, "smax v{d}.4s, v{n}.4s, v{m}.4s", nil},
	umin:        {0x6ea06c00, "umin v{d}.4s, v{n}.4s, v{m}.4s", nil},
	umax:        {0x6ea06400, "umax v{d}.4s, v{n}.4s, v{m}.4s", nil},
	ushl:        {0x6ea04400, "ushl v{d}.4s, v{n}.4s, v{m}.4s", nil},
	sshl:        {0x4ea04400, "sshl v{d}.4s, v{n}.4s, v{m}.4s", nil},
	cmeq:        {0x6ea08c00, "cmeq v{d}.4s, v{n}.4s, v{m}.4s", nil},
	cmgt:        {0x4ea03400, "cmgt v{d}.4s, v{n}.4s, v{m}.4s", nil},
	cmge:        {0x4ea03c00, "cmge v{d}.4s, v{n}.4s, v{m}.4s", nil},
	cmhi:        {0x6ea03400, "cmhi v{d}.4s, v{n}.4s, v{m}.4s", nil},
	cmhs:        {0x6ea03c00, "cmhs v{d}.4s, v{n}.4s, v{m}.4s", nil},
	cmtst:       {0x4ea08c00, "cmtst v{d}.4s, v{n}.4s, v{m}.4s", nil},
	addp:        {0x4ea0bc00, "addp v{d}.4s, v{n}.4s, v{m}.4s", nil},
	umaxp:       {0x6ea0a400, "umaxp v{d}.4s, v{n}.4s, v{m}.4s", nil},
	uminp:       {0x6ea0ac00, "uminp v{d}.4s, v{n}.4s, v{m}.4s", nil},
	abs4s:       {0x4ea0b800, "abs v{d}.4s, v{n}.4s", nil},
	neg4s:       {0x6ea0b800, "neg v{d}.4s, v{n}.4s", nil},
	cmeqZero:    {0x4ea09800, "cmeq v{d}.4s, v{n}.4s, #0", nil},
	cmgtZero:    {0x4ea08800, "cmgt v{d}.4s, v{n}.4s, #0", nil},
	cmgeZero:    {0x6ea08800, "cmge v{d}.4s, v{n}.4s, #0", nil},
	cmltZero:    {0x4ea0a800, "cmlt v{d}.4s, v{n}.4s, #0", nil},
	cmleZero:    {0x6ea09800, "cmle v{d}.4s, v{n}.4s, #0", nil},
	shl:         {0x4f205400, "shl v{d}.4s, v{n}.4s, #{i}", leftShift},
	sli:         {0x6f205400, "sli v{d}.4s, v{n}.4s, #{i}", leftShift},
	ushr:        {0x6f200400, "ushr v{d}.4s, v{n}.4s, #{i}", rightShift},
	sshr:        {0x4f200400, "sshr v{d}.4s, v{n}.4s, #{i}", rightShift},
	usra:        {0x6f201400, "usra v{d}.4s, v{n}.4s, #{i}", rightShift},
	ssra:        {0x4f201400, "ssra v{d}.4s, v{n}.4s, #{i}", rightShift},
	umull2d:     {0x2ea0c000, "umull v{d}.2d, v{n}.2s, v{m}.2s", nil},
	umullHigh2d: {0x6ea0c000, "umull2 v{d}.2d, v{n}.4s, v{m}.4s", nil},
	addv:        {0x4eb1b800, "addv s{d}, v{n}.4s", nil},

	and16b:      {0x4e201c00, "and v{d}.16b, v{n}.16b, v{m}.16b", nil},
	orr16b:      {0x4ea01c00, "orr v{d}.16b, v{n}.16b, v{m}.16b", nil},
	eor16b:      {0x6e201c00, "eor v{d}.16b, v{n}.16b, v{m}.16b", nil},
	bic16b:      {0x4e601c00, "bic v{d}.16b, v{n}.16b, v{m}.16b", nil},
	orn16b:      {0x4ee01c00, "orn v{d}.16b, v{n}.16b, v{m}.16b", nil},
	bsl:         {0x6e601c00, "bsl v{d}.16b, v{n}.16b, v{m}.16b", nil},
	bit:         {0x6ea01c00, "bit v{d}.16b, v{n}.16b, v{m}.16b", nil},
	bif:         {0x6ee01c00, "bif v{d}.16b, v{n}.16b, v{m}.16b", nil},
	mvn16b:      {0x6e205800, "mvn v{d}.16b, v{n}.16b", nil},
	cnt:         {0x0e205800, "cnt v{d}.8b, v{n}.8b", nil},
	addvBytes:   {0x0e31b800, "addv b{d}, v{n}.8b", nil},
	add8h:       {0x4e608400, "add v{d}.8h, v{n}.8h, v{m}.8h", nil},
	sub8h:       {0x6e608400, "sub v{d}.8h, v{n}.8h, v{m}.8h", nil},
	mul8h:       {0x4e609c00, "mul v{d}.8h, v{n}.8h, v{m}.8h", nil},
	mla8h:       {0x4e609400, "mla v{d}.8h, v{n}.8h, v{m}.8h", nil},
	mls8h:       {0x6e609400, "mls v{d}.8h, v{n}.8h, v{m}.8h", nil},
	umin8h:      {0x6e606c00, "umin v{d}.8h, v{n}.8h, v{m}.8h", nil},
	uqadd8h:     {0x6e600c00, "uqadd v{d}.8h, v{n}.8h, v{m}.8h", nil},
	uqsub8h:     {0x6e602c00, "uqsub v{d}.8h, v{n}.8h, v{m}.8h", nil},
	uzp2x8h:     {0x4e405800, "uzp2 v{d}.8h, v{n}.8h, v{m}.8h", nil},
	ushr8h:      {0x6f100400, "ushr v{d}.8h, v{n}.8h, #{i}", rightShift16},
	sshr8h:      {0x4f100400, "sshr v{d}.8h, v{n}.8h, #{i}", rightShift16},
	umull4s:     {0x2e60c000, "umull v{d}.4s, v{n}.4h, v{m}.4h", nil},
	umullHigh4s: {0x6e60c000, "umull2 v{d}.4s, v{n}.8h, v{m}.8h", nil},
	smull4s:     {0x0e60c000, "smull v{d}.4s, v{n}.4h, v{m}.4h", nil},
	smullHigh4s: {0x4e60c000, "smull2 v{d}.4s, v{n}.8h, v{m}.8h", nil},
	rshrn15:     {0x0f118c00, "rshrn v{d}.4h, v{n}.4s, #15", nil},
	rshrnHigh15: {0x4f118c00, "rshrn2 v{d}.8h, v{n}.4s, #15", nil},
	xtn4h:       {0x0e612800, "xtn v{d}.4h, v{n}.4s", nil},
	xtn8b:       {0x0e212800, "xtn v{d}.8b, v{n}.8h", nil},
	uxtl4s:      {0x2f10a400, "uxtl v{d}.4s, v{n}.4h", nil},
	uxtl8h:      {0x2f08a400, "uxtl v{d}.8h, v{n}.8b", nil},

	zip1:      {0x4e803800, "zip1 v{d}.4s, v{n}.4s, v{m}.4s", nil},
	zip2:      {0x4e807800, "zip2 v{d}.4s, v{n}.4s, v{m}.4s", nil},
	uzp1:      {0x4e801800, "uzp1 v{d}.4s, v{n}.4s, v{m}.4s", nil},
	uzp2:      {0x4e805800, "uzp2 v{d}.4s, v{n}.4s, v{m}.4s", nil},
	trn1:      {0x4e802800, "trn1 v{d}.4s, v{n}.4s, v{m}.4s", nil},
	trn2:      {0x4e806800, "trn2 v{d}.4s, v{n}.4s, v{m}.4s", nil},
	zip1x2d:   {0x4ec03800, "zip1 v{d}.2d, v{n}.2d, v{m}.2d", nil},
	zip2x2d:   {0x4ec07800, "zip2 v{d}.2d, v{n}.2d, v{m}.2d", nil},
	rev64:     {0x4ea00800, "rev64 v{d}.4s, v{n}.4s", nil},
	ext:       {0x6e000000, "ext v{d}.16b, v{n}.16b, v{m}.16b, #{i}", byteIndex},
	tbl:       {0x4e000000, "tbl v{d}.16b, {v{n}.16b}, v{m}.16b", nil},
	tbx:       {0x4e001000, "tbx v{d}.16b, {v{n}.16b}, v{m}.16b", nil},
	dupLane:   {0x4e040400, "dup v{d}.4s, v{n}.s[{i}]", wordLane},
	dupScalar: {0x4e040c00, "dup v{d}.4s, w{n}", nil},
	umovW:     {0x0e043c00, "umov w{d}, v{n}.s[{i}]", wordLane},
	umovX:     {0x4e083c00, "umov x{d}, v{n}.d[{i}]", pairLane},
	fmovToW:   {0x1e260000, "fmov w{d}, s{n}", nil},
	fmovToX:   {0x9e660000, "fmov x{d}, d{n}", nil},
	fmovFromW: {0x1e270000, "fmov s{d}, w{n}", nil},
	movi4s:    {0x4f000400, "movi v{d}.4s, #{i}, lsl #{a}", splitByte},
	mvni4s:    {0x6f000400, "mvni v{d}.4s, #{i}, lsl #{a}", splitByte},
	movi8h:    {0x4f008400, "movi v{d}.8h, #{i}, lsl #{a}", splitByte},
	fmov4s:    {0x4f00f400, "fmov v{d}.4s, #{f}", smallFloat},

	addW:         {0x0b000000, "add w{d}, w{n}, w{m}, lsl #{i}", scalarShift},
	subW:         {0x4b000000, "sub w{d}, w{n}, w{m}, lsl #{i}", scalarShift},
	andW:         {0x0a000000, "and w{d}, w{n}, w{m}, lsl #{i}", scalarShift},
	orrW:         {0x2a000000, "orr w{d}, w{n}, w{m}, lsl #{i}", scalarShift},
	eorW:         {0x4a000000, "eor w{d}, w{n}, w{m}, lsl #{i}", scalarShift},
	bicW:         {0x0a200000, "bic w{d}, w{n}, w{m}, lsl #{i}", scalarShift},
	ornW:         {0x2a200000, "orn w{d}, w{n}, w{m}", nil},
	addWImm:      {0x11000000, "add w{d}, w{n}, #{i}", imm12},
	subWImm:      {0x51000000, "sub w{d}, w{n}, #{i}", imm12},
	andWImm:      {0x12000000, "and w{d}, w{n}, #{x}", bitmask},
	orrWImm:      {0x32000000, "orr w{d}, w{n}, #{x}", bitmask},
	eorWImm:      {0x52000000, "eor w{d}, w{n}, #{x}", bitmask},
	lslW:         {0x1ac02000, "lsl w{d}, w{n}, w{m}", nil},
	lsrW:         {0x1ac02400, "lsr w{d}, w{n}, w{m}", nil},
	asrW:         {0x1ac02800, "asr w{d}, w{n}, w{m}", nil},
	lslWImm:      {0x53000000, "lsl w{d}, w{n}, #{i}", shiftAsRotation},
	lsrWImm:      {0x53007c00, "lsr w{d}, w{n}, #{i}", leftShift},
	asrWImm:      {0x13007c00, "asr w{d}, w{n}, #{i}", leftShift},
	ubfx:         {0x53000000, "ubfx w{d}, w{n}, #{m}, #{i}", fieldWidth},
	mulW:         {0x1b007c00, "mul w{d}, w{n}, w{m}", nil},
	maddW:        {0x1b000000, "madd w{d}, w{n}, w{m}, w{a}", nil},
	msubW:        {0x1b008000, "msub w{d}, w{n}, w{m}, w{a}", nil},
	umullX:       {0x9ba07c00, "umull x{d}, w{n}, w{m}", nil},
	highHalf:     {0xd360fc00, "lsr x{d}, x{n}, #32", nil},
	clz:          {0x5ac01000, "clz w{d}, w{n}", nil},
	rbit:         {0x5ac00000, "rbit w{d}, w{n}", nil},
	movX:         {0xaa0003e0, "mov x{d}, x{m}", nil},
	movz:         {0x52800000, "movz w{d}, #{x}", imm16},
	movn:         {0x12800000, "movn w{d}, #{x}", imm16},
	movzHigh:     {0x52a00000, "movz w{d}, #{x}, lsl #16", imm16},
	movkHigh:     {0x72a00000, "movk w{d}, #{x}, lsl #16", imm16},
	addXImm:      {0x91000000, "add x{d}, x{n}, #{i}", imm12},
	addXPages:    {0x91400000, "add x{d}, x{n}, #{i}, lsl #12", imm12},
	subXImm:      {0xd1000000, "sub x{d}, x{n}, #{i}", imm12},
	subXPages:    {0xd1400000, "sub x{d}, x{n}, #{i}, lsl #12", imm12},
	addXUnsigned: {0x8b204000, "add x{d}, x{n}, w{m}, uxtw #{i}", extendShift},
	addXSigned:   {0x8b20c000, "add x{d}, x{n}, w{m}, sxtw", nil},
	addXHighHalf: {0x8b408000, "add x{d}, x{n}, x{m}, lsr #32", nil},
	csel:         {0x9a800000, "csel x{d}, x{n}, x{m}, {c}", selectCondition},
	csetm:        {0x5a9f03e0, "csetm w{d}, {c}", setCondition},
	subsWImm:     {0x71000000, "subs w{d}, w{n}, #{i}", imm12},
	subsW:        {0x6b000000, "subs w{d}, w{n}, w{m}", nil},

	cmpW:    {0x6b00001f, "cmp w{n}, w{m}", nil},
	cmpWImm: {0x7100001f, "cmp w{n}, #{i}", imm12},
	cmnWImm: {0x3100001f, "cmn w{n}, #{i}", imm12},
	cmpXImm: {0xf100001f, "cmp x{n}, #{i}", imm12},
	cmnXImm: {0xb100001f, "cmn x{n}, #{i}", imm12},
	tstW:    {0x6a00001f, "tst w{n}, w{m}", nil},
	tstWImm: {0x7200001f, "tst w{n}, #{x}", bitmask},

	ldrb: {0x38400000, "ldrb w{d}, {@}", nil},
	ldrh: {0x78400000, "ldrh w{d}, {@}", nil},
	ldrW: {0xb8400000, "ldr w{d}, {@}", nil},
	ldrX: {0xf8400000, "ldr x{d}, {@}", nil},
	ldrB: {0x3c400000, "ldr b{d}, {@}", nil},
	ldrH: {0x7c400000, "ldr h{d}, {@}", nil},
	ldrS: {0xbc400000, "ldr s{d}, {@}", nil},
	ldrD: {0xfc400000, "ldr d{d}, {@}", nil},
	ldrQ: {0x3cc00000, "ldr q{d}, {@}", nil},
	strb: {0x38000000, "strb w{d}, {@}", nil},
	strh: {0x78000000, "strh w{d}, {@}", nil},
	strW: {0xb8000000, "str w{d}, {@}", nil},
	strX: {0xf8000000, "str x{d}, {@}", nil},
	strS: {0xbc000000, "str s{d}, {@}", nil},
	strD: {0xfc000000, "str d{d}, {@}", nil},
	strQ: {0x3c800000, "str q{d}, {@}", nil},
	prfm: {0xf8800000, "prfm pldl1keep, {@}", nil},

	ldpX:  {0xa9400000, "ldp x{d}, x{a}, [x{n}, #{i}]", pairOffset(8)},
	stpX:  {0xa9000000, "stp x{d}, x{a}, [x{n}, #{i}]", pairOffset(8)},
	ldpQ:  {0xad400000, "ldp q{d}, q{a}, [x{n}, #{i}]", pairOffset(16)},
	stpQ:  {0xad000000, "stp q{d}, q{a}, [x{n}, #{i}]", pairOffset(16)},
	ld1B:  {0x0d400000, "ld1 {v{d}.b}[{i}], [x{n}]", element(1)},
	ld1H:  {0x0d404000, "ld1 {v{d}.h}[{i}], [x{n}]", element(2)},
	ld1S:  {0x0d408000, "ld1 {v{d}.s}[{i}], [x{n}]", element(4)},
	ld1D:  {0x0d408400, "ld1 {v{d}.d}[{i}], [x{n}]", element(8)},
	ld1r:  {0x4d40c800, "ld1r {v{d}.4s}, [x{n}]", nil},
	ldaxr: {0x885ffc00, "ldaxr w{d}, [x{n}]", nil},
	stlxr: {0x8800fc00, "stlxr w{m}, w{d}, [x{n}]", nil},
	dmb:   {0xd5033bbf, "dmb ish", nil},

	jump:  {0x14000000, "b {l}", nil},
	bcond: {0x54000000, "b.{c} {l}", branchCondition},
	cbz:   {0xb4000000, "cbz x{d}, {l}", nil},
	cbnz:  {0xb5000000, "cbnz x{d}, {l}", nil},
	tbz:   {0x36000000, "tbz w{d}, #{i}, {l}", testedBit},
	tbnz:  {0x37000000, "tbnz w{d}, #{i}, {l}", testedBit},
	adr:   {0x10000000, "adr x{d}, {l}", nil},
	br:    {0xd61f0000, "br x{n}", nil},
	ret:   {0xd65f03c0, "ret", nil},
}
