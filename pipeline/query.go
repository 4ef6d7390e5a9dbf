package pipeline

import (
	"github.com/kiln/kiln/pipeline/internal/front"
	"github.com/kiln/kiln/raster"
)

// A tally gathers the counts of all work that has one Query.
type tally struct {
	query    *Query
	counters raster.Counters
	sources  []*front.Source
	computed uint64
}

func (r *recorder) tally(q *Query) *tally {
	t := r.tallies[q]
	if t == nil {
		t = &tally{query: q}
		r.tallies[q], r.commands.tallies = t, append(r.commands.tallies, t)
	}
	return t
}

func (t *tally) reset() {
	*t.query = Query{}
	t.counters.Samples.Store(0)
	t.counters.Fragments.Store(0)
}

func (t *tally) report() {
	q := t.query
	q.Samples, q.FragmentInvocations, q.ComputeInvocations = t.counters.Samples.Load(), t.counters.Fragments.Load(), t.computed
	for _, s := range t.sources {
		for _, c := range s.Counts() {
			q.InputVertices += c.InputVertices
			q.InputPrimitives += c.InputPrimitives
			q.Patches += c.Patches
			q.GeometryPrimitives += c.GeometryPrimitives
			q.RasterPrimitives += c.Raster
			q.VertexInvocations += c.VertexInvocations
			q.TessEvalInvocations += c.TessEvalInvocations
			q.GeometryInvocations += c.GeometryInvocations
		}
	}
}
