package ir

// These accesses look at their offsets first, and move a quad at a time if each quad's four words are neighbours.
// They suit offsets that are likely to rise by one word from lane to lane.

func (b *Builder) inRuns(offsets I32) Mask {
	steps := b.PerLane(func(lane int) int32 { return int32(lane % 4 * 4) })
	return offsets.Swizzle([4]int{}).Add(steps).Eq(offsets)
}

// GatherRuns is Gather for words.
func (p Ptr) GatherRuns(offsets I32) I32 {
	if offsets.Uniform() {
		return p.Gather(offsets, 4)
	}
	words := NewVar(p.b.I(0))
	p.b.IfElse(p.b.inRuns(offsets).All(), func() { words.Set(p.LoadQuads(offsets, 0)) }, func() { words.Set(p.Gather(offsets, 4)) })
	return words.Get()
}

// ScatterRuns is Scatter for words.
func (p Ptr) ScatterRuns(offsets, v I32) {
	b := p.b
	b.IfElse(b.inRuns(offsets).And(b.Active()).All(),
		func() { p.store(OpStoreQuads, 0, 0, 0, handle(offsets), handle(v), handle(b.Bool(true))) },
		func() { p.Scatter(offsets, v, 4) })
}
