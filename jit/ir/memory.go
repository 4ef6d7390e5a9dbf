package ir

// Loads run on all lanes, active or not, so a generator makes every lane's offset safe first, and
// does so after reading it from a variable. A load is not run where no lane is active, except as
// Const allows. Stores touch active lanes only. Offsets are in bytes, from 0 to 2^31-1.

// Valid reports whether p is a value.
func (p Ptr) Valid() bool { return p.b != nil }

// Builder returns the builder that made p.
func (p Ptr) Builder() *Builder { return p.b }

// At returns p moved by a constant number of bytes.
func (p Ptr) At(bytes int) Ptr { return Ptr(unary(OpPtrAdd, p, bytes)) }

// looseReach is the largest static bound on an offset that counts as an index into an array of fixed size.
const looseReach = 1 << 16

// Add returns p moved by an unsigned number of bytes, which must be uniform.
// If p is Const the result is too, as by ConstHere; or as by Const, if constants clamp the offset.
func (p Ptr) Add(bytes I32) Ptr {
	q := Ptr(binary(OpPtrAdd, p, Ptr(bytes)))
	switch {
	case !p.isConst():
		return q
	case p.b.f.Bound(bytes.v) <= looseReach:
		return q.anchor(FlagLoose)
	}
	return q.anchor(0)
}

// Const marks p as pointing to memory that nobody changes during the call. Loads through it are
// shared, and redone rather than spilled. Those at constant offsets are also moved out of loops and
// conditions, as far as p itself can be computed: they must be readable whatever guards them.
// A pointer that is loaded, or read from a variable, is not Const until it is marked.
func (p Ptr) Const() Ptr {
	if p.isConst() {
		return p
	}
	if in := handle(p).instr(); in.Op == OpPtrAdd && in.Args[1] == None {
		offset := int(in.Imm)
		return Ptr{p.b, in.Args[0]}.Const().At(offset)
	} else if in.Op == OpPtrAdd {
		return p.anchor(0)
	}
	return p.anchor(FlagLoose)
}

// ConstHere is Const for a pointer that is valid only under the conditions that lead here:
// loads through it move no earlier than this place.
func (p Ptr) ConstHere() Ptr { return p.anchor(0) }

func (p Ptr) anchor(flags Flags) Ptr {
	return Ptr(p.b.emit(Instr{Op: OpAnchor, Flags: flags, Args: [4]Value{p.b.use(handle(p))}}))
}

func (p Ptr) isConst() bool { return p.b.f.Anchored(p.b.use(handle(p))) }

// Anchored reports whether p is a constant distance from an anchor or a table.
func (f *Func) Anchored(p Value) bool {
	in := &f.Code[p]
	if in.Op == OpPtrAdd && in.Args[1] == None {
		in = &f.Code[in.Args[0]]
	}
	return in.Op == OpAnchor || in.Op == OpTable
}

func (p Ptr) load(op Op, t Type, offsets Value, off, aux int) handle {
	in := Instr{Op: op, Type: t, Args: [4]Value{p.v, offsets}, Imm: int32(off), Aux: int32(aux)}
	if p.isConst() {
		in.Flags = FlagConst
	}
	return p.b.emit(in)
}

func (p Ptr) loadAt(op Op, offsets I32, off, aux int) I32 {
	return I32(p.load(op, TypeI32, p.b.use(handle(offsets)), off, aux))
}

func checkSize(size int) int {
	if size != 1 && size != 2 && size != 4 {
		bug("an access of %d bytes", size)
	}
	return size
}

// LoadI loads one word for all lanes.
func (p Ptr) LoadI(off int) I32 { return p.LoadSized(off, 4) }

// LoadF loads one float for all lanes.
func (p Ptr) LoadF(off int) F32 { return F32(p.load(OpLoad, TypeF32, None, off, 4)) }

// LoadPtr loads an Addr.
func (p Ptr) LoadPtr(off int) Ptr { return Ptr(p.load(OpLoad, TypePtr, None, off, 8)) }

// LoadSized loads 1, 2 or 4 bytes, zero-extended, for all lanes.
func (p Ptr) LoadSized(off, size int) I32 {
	return I32(p.load(OpLoad, TypeI32, None, off, checkSize(size)))
}

// LoadLanes loads lane i from p+off+4i.
func (p Ptr) LoadLanes(off int) I32 { return p.LoadSpread(off, 4) }

// LoadSpread loads lane i from the 1, 2 or 4 bytes at p+off+size*i, zero-extended.
func (p Ptr) LoadSpread(off, size int) I32 {
	return I32(p.load(OpLoadLanes, TypeI32, None, off, checkSize(size)))
}

// Lookup returns word index&15 of the 16 words at p.
func (p Ptr) Lookup(index I32) I32 { return p.loadAt(OpLookup, index, 0, 0) }

// Gather loads 1, 2 or 4 bytes, zero-extended, from each lane's offset.
func (p Ptr) Gather(offsets I32, size int) I32 {
	return p.loadAt(OpGather, offsets, 0, checkSize(size))
}

// LoadQuads gives quad q the 16 bytes at the offset in lane 4q+j.
func (p Ptr) LoadQuads(offsets I32, j int) I32 { return p.loadAt(OpLoadQuads, offsets, 0, j&3) }

// LoadQuad gives every quad the 16 bytes at p+off.
func (p Ptr) LoadQuad(off int) I32 { return I32(p.load(OpLoadQuad, TypeI32, None, off, 0)) }

// InsertQuad returns x with quad q replaced by the 16 bytes at p+off.
func (x I32) InsertQuad(q int, p Ptr, off int) I32 {
	return p.loadAt(OpInsertQuad, x, off, x.b.checkQuad(q))
}

func (b *Builder) checkQuad(q int) int {
	if q < 0 || q >= b.Lanes()/4 {
		bug("quad %d of %d lanes", q, b.Lanes())
	}
	return q
}

// Row loads n consecutive words from each lane's offset, and reads no other bytes.
// Rows of 2 and 4 are the fastest. Results that are not used cost nothing.
func (p Ptr) Row(offsets I32, n int) []I32 {
	words := make([]I32, n)
	for done := 0; done < n; {
		start, size := done, 4
		switch left := n - done; {
		case left == 1:
			words[done] = p.loadAt(OpGather, offsets, 4*done, 4)
			return words
		case left == 3 && n > 3:
			start = n - 4
		case left < 4:
			size = 2
		}
		for ; done < start+size; done++ {
			words[done] = p.loadAt(OpRow, offsets, 4*start, size<<2|(done-start))
		}
	}
	return words
}

func (p Ptr) store(op Op, flags Flags, off, aux int, args ...handle) handle {
	in := Instr{Op: op, Flags: flags, Args: [4]Value{p.b.use(handle(p))}, Imm: int32(off), Aux: int32(aux)}
	for i, arg := range args {
		in.Args[i+1] = p.b.use(arg)
	}
	return p.b.emit(in)
}

// StoreI stores one word, which must be uniform, if any lane is active.
func (p Ptr) StoreI(off int, v I32) { p.StoreSized(off, 4, v) }

// StorePtr stores an Addr, unseen by the garbage collector, if any lane is active.
func (p Ptr) StorePtr(off int, v Ptr) { p.store(OpStore, 0, off, 8, handle(v)) }

// StoreSized is StoreI for the low 1, 2 or 4 bytes.
func (p Ptr) StoreSized(off, size int, v I32) { p.store(OpStore, 0, off, checkSize(size), handle(v)) }

// StoreLanes stores lane i to p+off+4i.
func (p Ptr) StoreLanes(off int, v I32) { p.StoreSpread(off, 4, v) }

// StoreLanesIf is StoreLanes for the active lanes in m. The other lanes' words may be read and
// written back, so all of them must exist, and no other thread may be using them.
func (p Ptr) StoreLanesIf(off int, v I32, m Mask) {
	p.store(OpStoreLanes, FlagPrivate, off, 4, handle(v), handle(m.And(p.b.Active())))
}

// StoreSpread stores the low 1, 2 or 4 bytes of lane i to p+off+size*i.
func (p Ptr) StoreSpread(off, size int, v I32) {
	p.store(OpStoreLanes, 0, off, checkSize(size), handle(v), handle(p.b.Active()))
}

// Scatter stores the low 1, 2 or 4 bytes of each lane at its offset, in lane order.
func (p Ptr) Scatter(offsets, v I32, size int) {
	p.store(OpScatter, 0, 0, checkSize(size), handle(offsets), handle(v), handle(p.b.Active()))
}

// StoreQuads stores quad q at the offset in lane 4q+j, if that lane is active.
func (p Ptr) StoreQuads(offsets I32, j int, v I32) {
	p.store(OpStoreQuads, 0, 0, j&3, handle(offsets), handle(v), handle(p.b.Active()))
}

// StoreQuad stores quad q of x, active or not, at p+off, if any lane at all is active.
func (p Ptr) StoreQuad(off int, x I32, q int) {
	p.store(OpStoreQuad, 0, off, p.b.checkQuad(q), handle(x))
}

// StoreRow stores consecutive words at each lane's offset. Where rows overlap, any of them may win.
func (p Ptr) StoreRow(offsets I32, words []I32) {
	n := len(words)
	for done := 0; done < n; {
		if n < 4 || n-done == 1 {
			p.At(4*done).Scatter(offsets, words[done], 4)
			done++
			continue
		}
		start := min(done, n-4)
		for j, quads := range Transpose([4]I32(words[start:])) {
			p.At(4*start).StoreQuads(offsets, j, quads)
		}
		done = start + 4
	}
}

// Append stores the lanes in m, active or not, packed together at p.
// It may spoil the rest of a whole vector there.
func (p Ptr) Append(v I32, m Mask) { p.store(OpAppend, 0, 0, 0, handle(v), handle(m)) }

// Prefetch hints that p+off, which may be any address, will be read soon.
func (p Ptr) Prefetch(off int) { p.store(OpPrefetch, 0, off, 0) }
