package scene_test

import (
	"context"
	"fmt"
	"image/color"
	"log"
	"os"
	"path/filepath"

	"github.com/kiln/kiln/scene"
	"github.com/kiln/kiln/stages/sl"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Five lines make a thumbnail.
func Example() {
	ctx, thumbnail := context.Background(), filepath.Join(os.TempDir(), "kiln-example.png")

	model, err := scene.Load("testdata/house.obj")
	check(err)
	picture, err := model.Render(ctx, scene.Options{Width: 512, Height: 512})
	check(err)
	check(picture.Save(thumbnail))

	check(os.Remove(thumbnail))
	fmt.Println(picture.Bounds())
	// Output: (0,0)-(512,512)
}

// A scene made in code can be drawn with its depths, normals and object IDs.
func ExampleData() {
	s := scene.New(&scene.Mesh{
		Positions: []sl.Vec3{{X: -1, Y: -1}, {X: 1, Y: -1}, {Y: 1}},
		Material:  &scene.Material{Color: color.RGBA{R: 200, G: 60, A: 255}, Roughness: 0.4},
	})
	s.Nodes[0].Name = "sail"
	picture, err := s.Render(context.Background(), scene.Options{
		Width: 64, Height: 48, Camera: scene.LookAt{Eye: [3]float64{0, 0, 5}}, Data: true,
	})
	check(err)
	d, middle := picture.Data, 24*64+32
	fmt.Printf("%s at %.2f, facing %.0f\n", d.Objects[d.IDs[middle]].Name, d.Depth[middle], d.Normals[middle].Z)
	// Output: sail at 5.00, facing 1
}
