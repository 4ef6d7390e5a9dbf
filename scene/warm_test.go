package scene

import (
	"bytes"
	"testing"

	"github.com/kiln/kiln/pipeline"
)

func TestWarmCompilesOnlyWhatThePictureNeeds(t *testing.T) {
	o := Options{Width: 70}
	draw := func(warm bool) (pixels []byte, before, after int) {
		device, err := pipeline.NewDevice(pipeline.Options{})
		if err == nil && warm {
			err = Warm(t.Context(), device, o)
		}
		if err != nil {
			t.Fatal(err)
		}
		before = device.Stats().Routines
		r, err := NewRenderer(New(ball(&Material{})), device)
		if err != nil {
			t.Fatal(err)
		}
		p, err := r.Render(t.Context(), o)
		if err != nil {
			t.Fatal(err)
		}
		return p.Pix, before, device.Stats().Routines
	}
	want, _, needed := draw(false)
	got, early, all := draw(true)
	if !bytes.Equal(got, want) {
		t.Error("a warm device gives another picture")
	}
	if all != needed || 3*early < needed {
		t.Errorf("Warm compiled %d of %d routines, and the picture needs %d", early, all, needed)
	}
}

func TestWarmFollowsTheOptions(t *testing.T) {
	device, err := pipeline.NewDevice(pipeline.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if err := Warm(t.Context(), device, Options{NoShadows: true}); err != nil || device.Stats().Routines != 0 {
		t.Errorf("with no shadows: %d routines, and error %v", device.Stats().Routines, err)
	}
	if Warm(t.Context(), device, Options{Width: -1}) == nil {
		t.Error("a negative width is accepted")
	}
}
