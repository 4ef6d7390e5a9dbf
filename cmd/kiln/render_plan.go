package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// job is a model and the picture to make of it, or an error that was met in looking for models.
type job struct {
	model, out string
	err        error
}

func hasExtension(name string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(name)))
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// plan finds the models that the arguments mean, and names their pictures. Those in a folder get the extension given.
func plan(args []string, out, extension string) ([]job, error) {
	single := len(args) == 1 && !isFolder(args[0])
	switch {
	case isFolder(out) || strings.HasSuffix(filepath.ToSlash(out), "/"):
	case hasExtension(out, ".png", ".jpg", ".jpeg", ".gif") && single:
		return []job{{model: args[0], out: out}}, nil
	case hasExtension(out, ".png", ".jpg", ".jpeg", ".gif"):
		return nil, fmt.Errorf("-o %s names one picture; for a folder or several models, name a folder", out)
	case single && filepath.Ext(out) != "":
		return nil, fmt.Errorf("-o %s must end in .png, .jpg or .gif, or in / for a folder", out)
	}
	var jobs []job
	for _, arg := range args {
		jobs = append(jobs, search(arg)...)
	}
	return place(jobs, out, extension), nil
}

// search returns the jobs for one argument. Each one's out is its model's path below the argument.
func search(arg string) (jobs []job) {
	if !isFolder(arg) {
		return []job{{model: arg, out: filepath.Base(arg)}}
	}
	root := filepath.Clean(arg) + string(filepath.Separator)                           // which follows a link to a folder
	_ = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error { // errors become jobs
		switch hidden := name != root && strings.HasPrefix(filepath.Base(name), "."); {
		case err != nil:
			jobs = append(jobs, job{err: err})
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && entry.Type()&^fs.ModeSymlink == 0 && hasExtension(name, ".gltf", ".glb", ".obj", ".ply", ".stl"):
			below, err := filepath.Rel(root, name)
			jobs = append(jobs, job{name, below, err})
		}
		return nil
	})
	if len(jobs) == 0 {
		return []job{{err: fmt.Errorf("%s holds no .gltf, .glb, .obj, .ply or .stl file", arg)}}
	}
	return jobs
}

// place puts the jobs' pictures in a folder. A picture keeps its model's extension if it would otherwise have the name
// of another, or lie beside the model, where that name may be a texture's. If names still clash, it gets a number.
func place(jobs []job, folder, extension string) []job {
	stem := func(j job) string { return strings.TrimSuffix(j.out, filepath.Ext(j.out)) }
	uses := map[string]int{} // by lower case, which is all that some file systems see
	for _, j := range jobs {
		uses[strings.ToLower(stem(j))]++
	}
	taken := map[string]int{}
	for i, j := range jobs {
		if j.err != nil {
			continue
		}
		name := stem(j)
		if uses[strings.ToLower(name)] > 1 || sameFolder(filepath.Dir(j.model), filepath.Join(folder, filepath.Dir(name))) {
			name = j.out
		}
		for base := name; taken[strings.ToLower(name)] > 0; {
			taken[strings.ToLower(base)]++
			name = fmt.Sprint(base, "-", taken[strings.ToLower(base)])
		}
		taken[strings.ToLower(name)]++
		jobs[i].out = filepath.Join(folder, name+extension)
	}
	return jobs
}

func sameFolder(a, b string) bool {
	first, err1 := os.Stat(a)
	second, err2 := os.Stat(b)
	return err1 == nil && err2 == nil && os.SameFile(first, second)
}
