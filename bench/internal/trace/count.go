package trace

import (
	"context"

	"github.com/kiln/kiln/pipeline"
)

// Primitives plays one frame of a trace and returns how many primitives reached the rasterizer.
func Primitives(ctx context.Context, t *Trace, device *pipeline.Device) (uint64, error) {
	p, err := NewPlayer(t, device)
	if err != nil {
		return 0, err
	}
	var query pipeline.Query
	for _, step := range p.steps {
		if pass, ok := step.(pipeline.Pass); ok {
			for i := range pass.Draws {
				pass.Draws[i].Query = &query
			}
		}
	}
	err = p.Frame(ctx)
	return query.RasterPrimitives, err
}
