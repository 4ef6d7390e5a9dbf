package prog

import "github.com/kiln/kiln/stages/internal/spv"

// scope is the innermost region, which is the body of a construct, that holds every use of a value.
// Outside it the value does not matter.
type scope struct {
	first int    // the number of the region of the first use; 0 before that
	home  int    // that region's depth
	depth int    // the scope's
	whole *Value // the object of a variable's first use, if that is a store of all of it
	mark  int    // for removing duplicates
}

// analyser finds which values must be carried out of which constructs, and how big the code is.
type analyser struct {
	*funcReader
	regions []int // the numbers of the open ones; later regions have greater numbers
	count   int
	writes  []*Value // by the open constructs, the outermost's first
}

func (r *funcReader) analyse() {
	f := r.f
	a := &analyser{funcReader: r}
	a.region(f.Body, nil)
	for _, v := range f.Variables {
		s := &v.scope
		if len(v.Args) > 0 && v.Writes == 0 && v.Dynamic {
			v.Table = v.Args[0]
		}
		if s.whole == nil || s.depth != s.home {
			s.depth = 0 // some read may see the value from before
		} else if v.Writes == 1 && v.Dynamic && s.whole.Const != nil {
			v.Table = s.whole
		}
		f.Size.add(variableSize(v))
	}
	f.Size.add(a.measure(f.Body, 0))
	f.writes = a.collect(0, -1)
	if f.nesting > MaxNesting {
		tooDeep()
	}
}

func variableSize(v *Value) Size {
	if v.InMemory() {
		return Size{Work: v.Type.Elem.Words, Private: v.Type.Elem.Words}
	}
	return Size{Work: 1 + v.Type.Elem.work()}
}

// region widens the scopes of the values that list uses. Falling off its end leads to tail.
func (a *analyser) region(list []Node, tail *Label) {
	a.count++
	a.regions = append(a.regions, a.count)
	if len(a.regions) > 2*MaxNesting {
		tooDeep()
	}
	for i := range list {
		switch n := &list[i]; n.Kind {
		case Code:
			for _, v := range n.Code {
				if v.Op == spv.OpStore && v.Args[0].Op == spv.OpVariable && v.Args[0].scope.first == 0 {
					v.Args[0].scope.whole = v.Args[1]
				}
				a.useAll(v.Args)
				a.touch(v)
			}
		case Move:
			for _, m := range n.Moves {
				a.use(m.From)
				a.touch(m.To)
			}
		case Jump:
			if n.Label != tail {
				n.Label.Breaks++
			}
		case If:
			a.use(n.Cond)
			a.region(n.Body, n.Label)
			a.region(n.Else, n.Label)
		case Block:
			a.region(n.Body, n.Label)
		case Loop:
			if a.region(n.Body, n.Back); n.Back.Breaks > 0 {
				invalid("a loop has more than one back edge")
			}
		}
	}
	a.regions = a.regions[:len(a.regions)-1]
}

func (a *analyser) useAll(values []*Value) {
	for _, v := range values {
		a.use(v)
	}
}

func (a *analyser) use(v *Value) {
	switch {
	case v.owner == nil || v.Op == spv.OpFunctionParameter:
	case v.Root != nil && v.Root != v:
		a.spend(len(v.Args))
		a.useAll(v.Args)
	case v.Root == nil && !v.Cell && v.scope.first == 0:
		invalid("%v is used where its definition does not dominate", v.Inst)
	default:
		a.touch(v)
		v.Cell = v.Cell || v.Root == nil && v.scope.depth != v.scope.home
	}
}

func (a *analyser) touch(v *Value) {
	s := &v.scope
	if s.first == 0 {
		s.home = len(a.regions) - 1
		s.first, s.depth = a.regions[s.home], s.home
	}
	for s.depth >= len(a.regions) || a.regions[s.depth] > s.first {
		s.depth--
	}
}

// constructCost is about what the branches and masks of a construct take.
var constructCost = [...]int{If: 6, Block: 4, Loop: 24}

// measure fills in the labels of the constructs in a list at the given depth, and returns its size.
func (a *analyser) measure(list []Node, depth int) (size Size) {
	for i := range list {
		switch n := &list[i]; n.Kind {
		case Code:
			for _, v := range n.Code {
				size.add(sizeOf(v))
				a.noteWrites(v)
			}
		case Move:
			for _, m := range n.Moves {
				size.add(Size{Work: 1 + m.To.Type.work()})
				a.writes = append(a.writes, m.To)
			}
		case If, Block, Loop:
			l, start := n.Label, len(a.writes)
			l.Size = a.measure(n.Body, depth+1)
			l.Size.add(a.measure(n.Else, depth+1))
			if n.Kind == Loop {
				n.Counter = findCounter(n, a.writes[start:])
			}
			l.Writes = append([]*Value(nil), a.collect(start, depth)...)
			words := 0
			for _, v := range l.Writes {
				words = min(words+1+registerWords(v), huge)
			}
			l.Size.add(Size{Cost: constructCost[n.Kind] + 2*len(n.Cases), Work: product(words, 2+l.Jumps)})
			size.add(l.Size)
		}
	}
	return size
}

// registerWords returns the most scalars of a root or cell that may be in registers.
func registerWords(v *Value) int {
	if v.Root == nil {
		return v.Type.Words
	}
	return min(v.Type.Elem.Words, 512)
}

func (a *analyser) noteWrites(v *Value) {
	write := func(p *Value) {
		if p.Type.Kind == Pointer && (p.IsPrivate() || p.Type.Class == spv.StorageClassOutput) {
			a.writes = append(a.writes, p.Root)
		}
	}
	switch {
	case v.Op == spv.OpStore || v.Op == spv.OpCopyMemory:
		write(v.Args[0])
	case v.ALU != nil && v.ALU.StoresSecond:
		write(v.Args[1])
	case v.Callee != nil:
		a.spend(len(v.Callee.writes))
		for _, w := range v.Callee.writes {
			if !w.Global {
				w = v.Args[w.Index] // parameters come first among the values
			}
			write(w)
		}
	}
	if v.Cell {
		a.writes = append(a.writes, v)
	}
}

// collect leaves each of the writes from start on once, and only those that matter at the given depth.
func (a *analyser) collect(start, depth int) []*Value {
	a.spend(1 + len(a.writes) - start)
	kept := a.writes[:start]
	for _, v := range a.writes[start:] {
		outer := v.Global || v.Op == spv.OpFunctionParameter
		if v.scope.mark != a.work && (outer || v.scope.depth <= depth || v == a.f.Result && depth >= 0) {
			v.scope.mark, kept = a.work, append(kept, v)
		}
	}
	a.writes = kept
	return kept[start:]
}

// sizeOf estimates an instruction.
func sizeOf(v *Value) Size {
	const sampleCost, scatterCost, selectWords = 120, 32, 128
	size := Size{Work: 1 + v.Type.work()}
	for _, arg := range v.Args {
		words := arg.Type.work()
		if arg.Type.Kind == Pointer && v.Callee == nil {
			if arg.Type.Elem.Plain {
				words = arg.Type.Elem.work()
			}
			switch root := arg.Root; {
			case root.Type.Class == spv.StorageClassUniformConstant:
			case !arg.IsPrivate() || root.Op == spv.OpVariable && root.InMemory():
				if size.Cost += min(arg.Type.Elem.Words, MaxPrivateWords); root.Dynamic && v.Op != spv.OpLoad {
					size.Cost += scatterCost
				}
			case root.Dynamic && arg != root || root.Op != spv.OpVariable:
				size.Work += 2 * min(root.Type.Elem.Words, selectWords)
			}
		}
		if v.Op != spv.OpCompositeExtract {
			size.Work += words + 4*arg.chain
		}
	}
	switch {
	case v.Callee != nil:
		size.add(v.Callee.Size)
	case v.ALU != nil:
		size.Cost += v.ALU.Cost * max(v.Type.Words, v.Args[0].Type.Words)
	case v.Op == spv.OpSelect:
		size.Cost += v.Type.Words
	case v.Op == spv.OpImageFetch || v.Op == spv.OpImageRead || v.Op == spv.OpImageWrite:
		size.Cost += sampleCost / 4
	case v.Op > spv.OpSampledImage && v.Op < spv.OpImageRead || v.Op == spv.OpImageQueryLod:
		size.Cost += sampleCost
	case v.Op == spv.OpEmitVertex:
		size.Cost += sampleCost / 2
	case !IsComposite(v.Op) && v.Op != spv.OpLoad && v.Op != spv.OpStore:
		size.Cost += 4
	}
	return size
}
