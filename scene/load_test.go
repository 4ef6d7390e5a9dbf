package scene

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/kiln/kiln/scene/internal/geom"
)

func TestAModelStaysInItsFolder(t *testing.T) {
	root := t.TempDir()
	model, secret := filepath.Join(root, "model", "a.gltf"), filepath.Join(root, "other.bin")
	if err := errors.Join(os.Mkdir(filepath.Dir(model), 0o777), os.WriteFile(secret, []byte(little(corners)), 0o666)); err != nil {
		t.Fatal(err)
	}
	uris := []string{"../other.bin", "..%2Fother.bin", `..\\other.bin`, filepath.ToSlash(secret)}
	if os.Symlink(filepath.Join("..", "other.bin"), filepath.Join(root, "model", "link.bin")) == nil && runtime.GOOS != "windows" {
		uris = append(uris, "link.bin", "file://"+secret)
	}
	for _, uri := range uris {
		if err := os.WriteFile(model, []byte(external(`,"uri":"`+uri+`"`)), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(model); err == nil {
			t.Errorf("%s was read", uri)
		}
		if _, err := LoadWithin(root, model); err != nil {
			t.Errorf("%s was not read within a wider root: %v", uri, err)
		}
	}
	if _, err := Load(filepath.Join(root, "none.stl")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
}

func TestAnEmptyModelIsAWarning(t *testing.T) {
	for name, file := range map[string]string{"a.stl": binarySTL(""), "b.stl": "solid\nendsolid", "a.gltf": gltfOf(`"nodes":[{}]`)} {
		wantWarning(t, "nothing to draw", name, file)
	}
}

// TestSampleModels checks the models beside the repository, if they are there, against their own table.
func TestSampleModels(t *testing.T) {
	const dir = "../../shared/models"
	table, err := os.ReadFile(dir + "/SOURCES.md")
	if err != nil {
		t.Skip(err)
	}
	rows := regexp.MustCompile("(?m)^\\| `([^`]+\\.\\w+)` .*\\| (\\d[^|]*) \\| ([^|]*) \\| [12J] \\|$").FindAllStringSubmatch(string(table), -1)
	if len(rows) < 45 {
		t.Fatalf("the table has only %d models", len(rows))
	}
	for _, row := range rows {
		t.Run(row[1], func(t *testing.T) {
			if !strings.Contains(row[1], "/") {
				row[1] = "gltf/PrimitiveMode/" + row[1]
			}
			s, err := Load(filepath.Join(dir, row[1]))
			if strings.Contains(row[0], "Requires KHR_draco") {
				wantError(t, err, ErrUnsupported, "KHR_draco_mesh_compression")
				return
			} else if err != nil {
				t.Fatal(err)
			}
			var counts [3]int
			for i, unit := range []string{" tri", " seg", " pt"} {
				_, _ = fmt.Sscan(regexp.MustCompile(`\d+`+unit).FindString(row[2]), &counts[i]) // or else it is zero
			}
			var low, high geom.Vec
			if _, err := fmt.Sscanf(row[3], "(%g, %g, %g) to (%g, %g, %g)", &low[0], &low[1], &low[2], &high[0], &high[1], &high[2]); err != nil {
				low, high = geom.Vec{-0.5, -0.5, -0.5}, geom.Vec{0.5, 0.5, 0.5} // the compressed box
			}
			wantShape(t, s, counts, low, high)
		})
	}
}

// fuzzReader checks that any file gives an error of a known kind, or a scene that can be measured and posed.
func fuzzReader(f *testing.F, extension string, files func(data []byte) fstest.MapFS, seeds ...string) {
	for name, file := range triangleFiles {
		if strings.HasSuffix(name, extension) {
			seeds = append(seeds, file)
		}
	}
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		fsys := fstest.MapFS{"a" + extension: {Data: data}}
		if files != nil {
			fsys = files(data)
		}
		s, err := LoadFS(fsys, "a"+strings.Replace(extension, "mtl", "obj", 1))
		if err != nil {
			if !errors.Is(err, ErrInvalid) && !errors.Is(err, ErrUnsupported) && !strings.Contains(err.Error(), "buffers[") {
				t.Fatalf("the error %q has no kind", err)
			}
			return
		}
		tree, err := newTree(s)
		if err == nil {
			_, err = tree.at(nil, 0)
		}
		if err != nil {
			t.Fatalf("the scene loaded, but: %v", err)
		}
		if _, err := tree.at(s.Animations, 0.5); err != nil && !errors.Is(err, ErrInvalid) {
			t.Fatal(err)
		}
	})
}

func FuzzGLTF(f *testing.F) {
	seeds := []string{animatedFile, furnishedFile}
	for _, file := range gltfFiles {
		seeds = append(seeds, file)
	}
	fuzzReader(f, ".gltf", nil, seeds...)
}

func FuzzOBJ(f *testing.F) {
	fuzzReader(f, ".obj", nil, "o a\nv 0 0 0 1 0 0\nv 2 0 0\nv 1 1 0\nv 2 2 0\nv 0 2 0\nvt 0 1\nvn 0 0 1\nf 1/1/1 2 3 4 5\ng b\nl 1 2\np -1\n")
}

func FuzzMTL(f *testing.F) {
	fuzzReader(f, ".mtl", func(data []byte) fstest.MapFS {
		return fstest.MapFS{"a.obj": {Data: []byte(texturedOBJ)}, "my box.mtl": {Data: data}, "a.png": {Data: []byte(redPNG)}}
	}, "newmtl a b\nKd 1 0 0\nKs 1\nKe xyz 1\nNs 9\nd 0.5\nPr 1\nmap_Kd -s 2 -o 1 1 a.png\nmap_d a.png\nbump -bm 2 A.PNG\nmap_Ke a.png\n")
}

func FuzzSTL(f *testing.F) {
	fuzzReader(f, ".stl", nil, binarySTL("COLOR=abcd", plainFacet, facet{Word: 31}))
}

func FuzzPLY(f *testing.F) {
	fuzzReader(f, ".ply", nil, strings.NewReplacer("end_header", "property list uchar float texcoord\nproperty uchar r\nproperty uchar g\nproperty uchar b\n"+
		"element edge 1\nproperty int vertex1\nproperty int vertex2\nend_header", "3 0 1 2", "3 0 1 2 6 0 0 1 0 0 1 9 9 9\n0 1").Replace(plyFile))
}

// writers writes a mesh in the XY plane in each format.
var writers = map[string]func(b *bytes.Buffer, m *Mesh){
	"stl": func(b *bytes.Buffer, m *Mesh) {
		b.WriteString(binarySTL("")[:80] + little(uint32(m.count()/3)))
		for i := 0; i < m.count(); i += 3 {
			p, at := m.Positions, m.Indices[i:]
			b.WriteString(little([]float32{3: p[at[0]].X, p[at[0]].Y, 0, p[at[1]].X, p[at[1]].Y, 0, p[at[2]].X, p[at[2]].Y, 0}, uint16(0)))
		}
	},
	"obj": func(b *bytes.Buffer, m *Mesh) {
		for _, p := range m.Positions {
			fmt.Fprintln(b, "v", p.X, p.Y, p.Z)
		}
		for i := 0; i < m.count(); i += 3 {
			fmt.Fprintln(b, "f", m.Indices[i]+1, m.Indices[i+1]+1, m.Indices[i+2]+1)
		}
	},
	"ply": func(b *bytes.Buffer, m *Mesh) {
		counts := strings.NewReplacer("ascii", "binary_little_endian", "vertex 3", fmt.Sprint("vertex ", len(m.Positions)), "face 1", fmt.Sprint("face ", m.count()/3))
		b.WriteString(counts.Replace(plyHeader) + little(m.Positions))
		for i := 0; i < m.count(); i += 3 {
			b.WriteString(little(uint8(3), m.Indices[i:i+3]))
		}
	},
	"glb": func(b *bytes.Buffer, m *Mesh) {
		positions, indices := little(m.Positions), little(m.Indices)
		b.WriteString(glbOf(fmt.Sprintf(`{"asset":{"version":"2.0"},"buffers":[{"byteLength":%d}],"bufferViews":[{"byteLength":%[1]d}],"accessors":[
			{"bufferView":0,"componentType":5126,"type":"VEC3","count":%d},{"bufferView":0,"byteOffset":%d,"componentType":5125,"type":"SCALAR","count":%d}],
			"meshes":[{"primitives":[{"attributes":{"POSITION":0},"indices":1}]}]}`, len(positions)+len(indices), len(m.Positions), len(positions), m.count()), positions+indices))
	},
}

func TestEveryFormatReadsFromAStream(t *testing.T) {
	for format, write := range writers {
		t.Run(format, func(t *testing.T) {
			var file bytes.Buffer
			write(&file, grid(50, 30))
			s, err := Read(&file, nil)
			if err != nil {
				t.Fatal(err)
			}
			wantShape(t, s, [3]int{3000, 0, 0}, geom.Vec{}, geom.Vec{50, 30, 0})
			if m := firstMesh(s); area(m) != 1500 || len(m.Positions) > 1700 {
				t.Errorf("got the area %v with %d vertices, want 1500 with about 1581", area(m), len(m.Positions))
			}
		})
	}
}

// BenchmarkLoad shows that time and memory for each triangle stay the same as a model grows.
func BenchmarkLoad(b *testing.B) {
	for _, format := range []string{"stl", "ply", "obj", "glb"} {
		for _, millions := range []int{1, 3, 10} {
			b.Run(fmt.Sprintf("%s/%dM", format, millions), func(b *testing.B) {
				var file bytes.Buffer
				writers[format](&file, grid(1000, 500*millions))
				fsys := fstest.MapFS{"model": {Data: file.Bytes()}}
				var before, after runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&before)
				for b.Loop() {
					if s, err := LoadFS(fsys, "model"); err != nil || firstMesh(s).count() != 3e6*millions {
						b.Fatal(cmp.Or(err, errors.New("triangles are missing")))
					}
				}
				runtime.ReadMemStats(&after)
				triangles := float64(b.N*millions) * 1e6
				b.ReportMetric(float64(b.Elapsed())/triangles, "ns/triangle")
				b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/triangles, "B/triangle")
			})
		}
	}
}
