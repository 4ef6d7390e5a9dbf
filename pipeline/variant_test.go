package pipeline

import (
	"encoding/binary"
	"testing"

	"github.com/kiln/kiln/stages/texture"
)

// Go leaves padding undefined, so equal states with padding could have different keys.
func TestStatesInKeysHaveNoPadding(t *testing.T) {
	images, samplers := []texture.ImageState{{}}, []texture.SamplerState{{}}
	if got, want := len(rawBytes(images)), binary.Size(images); got != want {
		t.Errorf("an image's state takes %d bytes, and its fields %d", got, want)
	}
	if got, want := len(rawBytes(samplers)), binary.Size(samplers); got != want {
		t.Errorf("a sampler's state takes %d bytes, and its fields %d", got, want)
	}
}
