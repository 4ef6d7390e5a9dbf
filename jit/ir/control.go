package ir

// A Label names an enclosing Block or Loop, for Break.
type Label struct{ id int32 }

func (b *Builder) newLabel() Label {
	b.f.Labels++
	return Label{int32(b.f.Labels - 1)}
}

// begin defines a label here, and goes on into it.
func (b *Builder) begin(op Op, flags Flags, l Label) {
	b.Break(l)
	b.f.Append(Instr{Op: op, Flags: flags, Imm: l.id})
}

// Block emits a body that Break can leave.
func (b *Builder) Block(body func(l Label)) {
	end := b.newLabel()
	body(end)
	b.begin(OpLabel, 0, end)
}

// Break makes the active lanes leave an enclosing Block or Loop.
// What is emitted after it, up to the end of the innermost body, never runs.
func (b *Builder) Break(l Label) { b.f.Append(Instr{Op: OpJump, Imm: l.id}) }

// BreakIf is Break for the active lanes in m.
func (b *Builder) BreakIf(l Label, m Mask) { b.branch(l, m, 0) }

func (b *Builder) branch(l Label, m Mask, flags Flags) {
	b.f.Append(Instr{Op: OpBranch, Flags: flags, Args: [4]Value{b.use(handle(m))}, Imm: l.id})
}

// If runs then for the active lanes in m. A uniform condition is a real branch; a varying one
// masks. If m is a constant, the Go function of the side that is not taken is not called.
func (b *Builder) If(m Mask, then func()) {
	if taken, known := m.Const(); known {
		if taken {
			then()
		}
		return
	}
	b.Block(func(end Label) {
		b.branch(end, m, FlagUnless)
		then()
	})
}

// IfElse is If, with otherwise for the other active lanes. Then runs first.
func (b *Builder) IfElse(m Mask, then, otherwise func()) {
	if taken, known := m.Const(); known && taken {
		then()
	} else if known {
		otherwise()
	} else {
		b.Block(func(end Label) {
			b.If(m, func() {
				then()
				b.Break(end)
			})
			otherwise()
		})
	}
}

// Loop repeats body until all lanes have left it. It returns to Go now and then,
// so that it can be stopped and never stalls the garbage collector.
func (b *Builder) Loop(body func(l Label)) { b.loop(FlagPolls, body) }

// ShortLoop is Loop without the returns to Go, for a loop that the engine bounds.
func (b *Builder) ShortLoop(body func(l Label)) { b.loop(0, body) }

func (b *Builder) loop(flags Flags, body func(l Label)) {
	b.Block(func(end Label) {
		head := b.newLabel()
		b.begin(OpLoop, flags, head)
		body(end)
		b.Break(head)
	})
}

// For is a Loop that counts from from by step while below to, or above it if step is negative.
// The comparison is signed, and the bounds may vary.
func (b *Builder) For(from, to I32, step int, body func(i I32)) {
	b.count(FlagPolls, from, to, step, body)
}

// ShortFor is For as a ShortLoop.
func (b *Builder) ShortFor(from, to I32, step int, body func(i I32)) {
	b.count(0, from, to, step, body)
}

func (b *Builder) count(flags Flags, from, to I32, step int, body func(i I32)) {
	counter := NewVar(from)
	b.loop(flags, func(end Label) {
		i := counter.Get()
		b.f.Code[i.v].Shape = handle(from).instr().Shape
		if step < 0 {
			b.BreakIf(end, i.Le(to))
		} else {
			b.BreakIf(end, i.Ge(to))
		}
		body(i)
		counter.Set(i.AddN(step))
	})
}

// Active returns the lanes that run at this place.
func (b *Builder) Active() Mask { return Mask(b.emit(Instr{Op: OpActive})) }

// Yield suspends the routine if any lane is active. Resuming goes on from here.
func (b *Builder) Yield() { b.emit(Instr{Op: OpYield}) }

// A Var is a variable; copies of it name the same one. It may be used within the body that declared
// it. It is uniform where all the active lanes must agree on it, and one that holds a Ptr must always be.
type Var[T Handle] struct {
	b  *Builder
	id int32
	t  Type
}

// NewVar declares a variable.
func NewVar[T Handle](initial T) Var[T] {
	h := handle(initial)
	v := Var[T]{h.b, int32(h.b.f.Vars), h.instr().Type}
	h.b.f.Vars++
	v.Set(initial)
	return v
}

// Valid reports whether v has been declared.
func (v Var[T]) Valid() bool { return v.b != nil }

// Get returns the variable's value in the active lanes. An inactive lane may get any bits, unless
// it was active at the last Set and no other Set lies on any path from there to here.
func (v Var[T]) Get() T {
	in := Instr{Op: OpGet, Type: v.t, Imm: v.id}
	if v.t == TypePtr {
		in.Shape = Uniform
	}
	return T(handle{v.b, v.b.f.Append(in)})
}

// Set changes the variable in the active lanes.
func (v Var[T]) Set(x T) {
	v.b.f.Append(Instr{Op: OpSet, Args: [4]Value{v.b.use(handle(x))}, Imm: v.id})
}

// Vars carries words out of a branch or round a loop.
type Vars []Var[I32]

// Vars declares n variables that start as zero.
func (b *Builder) Vars(n int) Vars {
	vars := make(Vars, n)
	for i := range vars {
		vars[i] = NewVar(b.I(0))
	}
	return vars
}

// Get returns each variable's value.
func (vars Vars) Get() []I32 {
	words := make([]I32, len(vars))
	for i, v := range vars {
		words[i] = v.Get()
	}
	return words
}

// Set gives each variable its word, and ignores any further words.
func (vars Vars) Set(words []I32) {
	for i, v := range vars {
		v.Set(words[i])
	}
}

// An Array is a number of words for each lane. One that is indexed only by constants
// costs no more than that many variables.
type Array struct {
	decl handle
	n    int
}

// Array declares an array of n zeros, at least one.
func (b *Builder) Array(n int) Array {
	n = min(max(n, 1), MaxFrameBytes)
	return Array{b.emit(Instr{Op: OpArray, Imm: int32(n)}), n}
}

// Len returns the number of words in each lane.
func (a Array) Len() int { return a.n }

// Get returns an element, as Var.Get does. An index out of range, negative too, means the last one.
func (a Array) Get(index I32) I32 { return I32(binary(OpArrayGet, I32(a.decl), a.clamp(index))) }

// Set changes an element in the active lanes. The index is clamped as in Get.
func (a Array) Set(index, x I32) { ternary(OpArraySet, I32(a.decl), a.clamp(index), x) }

func (a Array) clamp(index I32) I32 { return index.MinU(a.decl.b.I(int32(a.n - 1))) }
