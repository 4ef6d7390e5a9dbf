// Package gltf reads the container, the JSON and the binary data of glTF 2.0 files.
// Package scene gives them their meaning.
package gltf

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/kilnerr"
	"github.com/kiln/kiln/scene/internal/meshopt"
	"github.com/kiln/kiln/scene/internal/text"
)

var supported = []string{
	"EXT_meshopt_compression", "EXT_texture_webp", "KHR_lights_punctual", "KHR_materials_emissive_strength",
	"KHR_materials_unlit", "KHR_mesh_quantization", "KHR_texture_transform",
}

// Accessors may overlap, be compressed or have no data at all, so their counts alone could make a
// small file fill memory. All that is decoded may take freeBytes, and growth for each byte read.
const (
	freeBytes = 16 << 20
	growth    = 256
)

// File is a document with access to its data, which is read on first use.
type File struct {
	Document
	Warnings []string

	read           func(name string) ([]byte, error)
	chunk          []byte // the binary chunk of a .glb
	buffers, views map[Int][]byte
	decoded        map[decoding]any
	budget         int64
}

// Is reports whether head starts like a .glb or a .gltf file.
func Is(head []byte) bool {
	return bytes.HasPrefix(head, []byte("glTF")) || bytes.HasPrefix(bytes.TrimSpace(text.TrimBOM(head)), []byte("{"))
}

// Parse parses a file. The function read returns the files that it names.
func Parse(data []byte, read func(name string) ([]byte, error)) (f *File, err error) {
	f = &File{read: read, buffers: map[Int][]byte{}, views: map[Int][]byte{}, decoded: map[decoding]any{}}
	f.budget = freeBytes + growth*int64(len(data))
	if bytes.HasPrefix(data, []byte("glTF")) {
		if data, f.chunk, err = splitGLB(data); err != nil {
			return nil, err
		}
	}
	data = bytes.TrimRight(text.TrimBOM(data), "\x00")
	err = json.Unmarshal(data, &f.Document)
	// Version 1 has another schema, so its version says more than the error does.
	if version := cmp.Or(f.Asset.MinVersion, f.Asset.Version); version != "" && !strings.HasPrefix(version, "2") {
		return nil, kilnerr.Unsupported("the file is glTF %.20q; convert it to glTF 2.0", version)
	}
	if err != nil {
		return nil, explain(data, err)
	}
	if f.Asset.Version == "" {
		return nil, kilnerr.Invalid(`line 1: the JSON has no "asset" with a "version", so it is not glTF`)
	}
	for _, name := range f.ExtensionsRequired {
		if !slices.Contains(supported, name) {
			return nil, kilnerr.Unsupported("the file requires the extension %.80q, which Kiln lacks; export the model without it", name)
		}
	}
	for _, name := range f.ExtensionsUsed {
		if !slices.Contains(supported, name) {
			f.Warnings = append(f.Warnings, fmt.Sprintf("ignored the extension %.80q", name))
		}
	}
	return f, nil
}

// explain words an error of the JSON decoder for someone who has the file open.
func explain(data []byte, err error) error {
	where := func(offset int64) string {
		return fmt.Sprintf("line %d (offset %d) of the JSON", 1+bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n")), offset)
	}
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return kilnerr.Invalid("%s: %v; the file is cut short or damaged", where(e.Offset), e)
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if e.Type == reflect.TypeFor[Int]() {
			return kilnerr.Invalid("%s is %q; it must be a whole number from 0 to 2^31-1", strings.ToLower(e.Field), e.Value)
		}
		return kilnerr.Invalid("%s: %s cannot be this %s", where(e.Offset), strings.ToLower(e.Field), e.Value)
	}
	return kilnerr.Invalid("%w", err)
}

// splitGLB returns the JSON and the binary chunk of a .glb.
func splitGLB(data []byte) (document, chunk []byte, err error) {
	const headerSize, chunkHeaderSize = 12, 8
	word := func(offset int) int64 { return int64(binary.LittleEndian.Uint32(data[offset:])) }
	switch {
	case len(data) < headerSize:
		return nil, nil, kilnerr.Invalid("offset %d: the file ends inside its header", len(data))
	case word(4) != 2:
		return nil, nil, kilnerr.Unsupported("the file is binary glTF %d; convert it to glTF 2.0", word(4))
	case word(8) > int64(len(data)):
		return nil, nil, kilnerr.Invalid("offset %d: the file ends, but its header gives it %d bytes; it is cut short", len(data), word(8))
	}
	for offset, end := headerSize, int(word(8)); offset < end; {
		start := offset + chunkHeaderSize
		if start > end || word(offset) > int64(end-start) {
			return nil, nil, kilnerr.Invalid("offset %d: a chunk runs past the end of the file, at %d", offset, end)
		}
		body := data[start:][:word(offset)]
		switch kind := string(data[offset+4 : start]); {
		case kind == "JSON" && document == nil:
			document = body
		case kind == "BIN\x00" && chunk == nil:
			chunk = body
		}
		offset = start + len(body)
	}
	if document == nil {
		return nil, nil, kilnerr.Invalid("offset %d: the file has no JSON chunk", headerSize)
	}
	return document, chunk, nil
}

// At returns the element of a list that an index in the file names.
func At[T any](list []T, name string, i Int) (*T, error) {
	if int(i) >= len(list) {
		return nil, kilnerr.Invalid("there is no %s[%d]: the file has %d", name, i, len(list))
	}
	return &list[i], nil
}

// Spend accounts for memory that is about to be allocated on the file's word.
func (f *File) Spend(size int64) error {
	if f.budget -= size; f.budget < 0 {
		return kilnerr.Unsupported("the file's counts ask for more than %d times its size in memory", growth)
	}
	return nil
}

// Fetch returns the bytes of a data URI, or of the file that a relative URI names.
func (f *File) Fetch(uri string) ([]byte, error) {
	plain, err := url.PathUnescape(uri)
	if err != nil { // the writer did not escape its names
		plain = uri
	}
	if len(uri) < len("data:") || !strings.EqualFold(uri[:len("data:")], "data:") {
		data, err := f.read(plain)
		if err != nil && plain != uri {
			if data, err := f.read(uri); err == nil {
				return data, nil
			}
		}
		return data, err
	}
	kind, body, _ := strings.Cut(plain, ",")
	if !strings.HasSuffix(strings.ToLower(kind), ";base64") {
		return []byte(body), nil
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(body, "=\r\n "))
	if err != nil {
		return nil, kilnerr.Invalid("its data URI is damaged: %w", err)
	}
	return data, nil
}

// Credit lets the file decode more, for another file that it has read.
func (f *File) Credit(size int) { f.budget += growth * int64(size) }

func (f *File) buffer(i Int) ([]byte, error) {
	if data, ok := f.buffers[i]; ok {
		return data, nil
	}
	b, err := At(f.Buffers, "buffers", i)
	if err != nil {
		return nil, err
	}
	var data []byte
	if b.URI != "" {
		if data, err = f.Fetch(b.URI); err != nil {
			return nil, fmt.Errorf("buffers[%d]: %w", i, err)
		}
	} else if i == 0 {
		data = f.chunk
	}
	if len(data) < int(b.ByteLength) {
		return nil, kilnerr.Invalid("buffers[%d] ends at offset %d, but its byteLength is %d; it is cut short", i, len(data), b.ByteLength)
	}
	f.buffers[i] = data[:b.ByteLength]
	return f.buffers[i], nil
}

func (f *File) span(s Span) ([]byte, error) {
	data, err := f.buffer(s.Buffer)
	if err != nil {
		return nil, err
	}
	if int64(s.ByteOffset)+int64(s.ByteLength) > int64(len(data)) {
		return nil, kilnerr.Invalid("%d bytes at offset %d run past the end of buffers[%d], which has %d", s.ByteLength, s.ByteOffset, s.Buffer, len(data))
	}
	return data[s.ByteOffset:][:s.ByteLength], nil
}

// View returns the bytes of a buffer view, decompressed.
func (f *File) View(i Int) ([]byte, error) {
	if data, ok := f.views[i]; ok {
		return data, nil
	}
	v, err := At(f.BufferViews, "bufferViews", i)
	if err != nil {
		return nil, err
	}
	data, err := f.expand(v)
	if err != nil {
		return nil, fmt.Errorf("bufferViews[%d]: %w", i, err)
	}
	f.views[i] = data
	return data, nil
}

func (f *File) expand(v *BufferView) ([]byte, error) {
	packed := v.Extensions.Meshopt
	if packed == nil {
		return f.span(v.Span)
	}
	data, err := f.span(packed.Span)
	if err == nil {
		err = f.Spend(int64(packed.Count) * int64(packed.ByteStride))
	}
	if err != nil {
		return nil, err
	}
	return meshopt.Decode(data, int(packed.Count), int(packed.ByteStride), packed.Mode, packed.Filter)
}
