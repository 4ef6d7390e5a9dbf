// Kiln is the command line of the Kiln rasterizer. Run "kiln --help" for its commands.
package main

import (
	"fmt"
	"io"
	"os"

	"github.com/alecthomas/kong"
)

// cli lists the commands. Each has a Run method, which may take a *console.
type cli struct {
	Render  renderCmd  `cmd:"" help:"Make pictures of glTF, OBJ, PLY and STL models."`
	Info    infoCmd    `cmd:"" help:"Count and measure a model, and list its cameras and animations."`
	Compile compileCmd `cmd:"" help:"Compile Go shaders to SPIR-V, with a file for each entry point."`
	Link    linkCmd    `cmd:"" help:"Link SPIR-V modules and libraries into one module."`
	Inspect inspectCmd `cmd:"" help:"Describe a SPIR-V module, and list the code that it compiles to."`
}

// console is where a command prints.
type console struct{ out, err io.Writer }

func main() {
	prepareHeap()
	os.Exit(run(os.Args[1:], &console{os.Stdout, os.Stderr}))
}

// run runs a command line, and returns the exit status: 1 if the command fails, and 2 if the line is wrong.
func run(args []string, c *console) (status int) {
	if len(args) == 0 {
		args = []string{"--help"}
	}
	helped := false
	parser := kong.Must(&cli{}, kong.Name("kiln"), kong.Description("Kiln is a GPU in a Go package."),
		kong.WithHyphenPrefixedParameters(true), kong.Writers(c.out, c.err), kong.Exit(func(int) { helped = true }))
	command, err := parser.Parse(args)
	switch {
	case helped:
		return 0
	case err != nil:
		status, err = 2, fmt.Errorf("%w; see kiln --help", err)
	default:
		status, err = 1, command.Run(c)
	}
	if err == nil {
		return 0
	}
	_, _ = fmt.Fprintln(c.err, "kiln:", err) // there is nowhere else to report to
	return status
}
