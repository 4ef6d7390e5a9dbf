package trace

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kiln/kiln/pipeline"
	"github.com/kiln/kiln/stages/goshader"
)

const source = `package shaders
import "github.com/kiln/kiln/stages/sl"

//kiln:push
var Color uint32

//kiln:vertex
func Vertex(v sl.Vertex) sl.Vec4 { return sl.V4(float32(v.Index&1*4-1), float32(v.Index&2*2-1), 0, 1) }

//kiln:fragment
func Fragment() sl.Vec4 { return sl.UnpackUnorm4x8(Color) }`

// Each frame adds a colour, but for its blue, to the left pixel. The second draw has no instances.
const adding = `{
 "images": {"out": {"format": "R8G8B8A8_UNORM", "size": [2, 1], "hex": "0101010109090909"}},
 "pipelines": {"add": {"vertex": "Vertex.spv", "fragment": "Fragment.spv",
  "blend": [{"color": ["ONE", "ADD", "ONE"], "alpha": ["ONE", "ADD", "ONE"], "mask": "RGA"}]}},
 "passes": [{"color": [{"image": "out"}], "draws": [
  {"pipeline": "add", "count": 3, "scissor": [0, 0, 1, 1], "push": "02030405"},
  {"pipeline": "add", "count": 3, "instances": 0, "push": "ffffffff"}]}],
 "outputs": ["out"]
}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// folder writes a trace with the shaders above.
func folder(t *testing.T, text string) string {
	dir, files := t.TempDir(), map[string][]byte{"shaders.go": []byte(source), manifest: []byte(text)}
	write := func(name string) {
		if err := writeFile(dir, name, files[name]); err != nil {
			t.Fatal(err)
		}
	}
	write(manifest)
	write("shaders.go")
	for _, entry := range []string{"Vertex", "Fragment"} {
		files[entry+".spv"] = must(must(goshader.Load(os.DirFS(dir))).Compile(goshader.Options{Entry: entry, EntryName: "main"})).Bytes()
		write(entry + ".spv")
	}
	return dir
}

// playTwice plays two frames of a folder's trace and writes its outputs there.
func playTwice(ctx context.Context, dir string) error {
	trace, err := Load(dir)
	if err != nil {
		return err
	}
	player, err := NewPlayer(trace, must(pipeline.NewDevice(pipeline.Options{})))
	for i := 0; i < 2 && err == nil; i++ {
		err = player.Frame(ctx)
	}
	if err != nil {
		return err
	}
	return player.WriteOutputs(dir)
}

func TestFramesBuildOnEachOther(t *testing.T) {
	saved := t.TempDir()
	if err := must(Load(folder(t, adding))).Save(saved); err != nil {
		t.Fatal(err)
	}
	fromWindows := folder(t, "\ufeff"+strings.ReplaceAll(adding, "\n", "\r\n"))
	for _, dir := range []string{saved, fromWindows} {
		if err := playTwice(t.Context(), dir); err != nil {
			t.Fatal(err)
		}
		if got, want := must(os.ReadFile(filepath.Join(dir, "out.bin"))), []byte{5, 7, 1, 11, 9, 9, 9, 9}; !bytes.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestBadTracesNameTheirFault(t *testing.T) {
	for _, c := range []struct{ from, to, words string }{
		{`"Vertex.spv"`, `"../Vertex.spv"`, "leads out of the folder"},
		{`"Vertex.spv"`, `"shaders.go"`, `pipeline "add": vertex shader`},
		{`{"image": "out"}`, `{"image": "in"}`, `no image named "in"`},
		{`"size": [2, 1]`, `"size": [3, 1]`, "needs 12 bytes"},
		{`"count": 3`, `"count": "3"`, manifest},
		{`"ADD"`, `"PLUS"`, "PLUS"},
	} {
		err := playTwice(t.Context(), folder(t, strings.Replace(adding, c.from, c.to, 1)))
		if err == nil || !strings.Contains(err.Error(), c.words) {
			t.Errorf("with %s: got %v, want %q", c.to, err, c.words)
		}
	}
}
