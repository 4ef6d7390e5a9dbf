// Package encode writes PNG and GIF files.
package encode

import (
	"encoding/binary"
	"hash/adler32"
	"hash/crc32"
	"image"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
)

// stripBytes is about how much of an image is compressed as one piece. The pieces, and so the
// file, do not depend on the number of threads.
const stripBytes = 96 << 10

// strip is some rows of an image, filtered and compressed.
type strip struct {
	compressed []byte
	length     int    // before compression
	checksum   uint32 // likewise
}

// PNG writes an image that is not empty, without an alpha channel if it is opaque.
//
// It takes each row's difference from the one above, and compresses strips of rows side by side.
func PNG(w io.Writer, img *image.RGBA) error {
	const rgb, rgba = 2, 6
	width, height := img.Rect.Dx(), img.Rect.Dy()
	channels, colorType := 4, byte(rgba)
	if opaque(img) {
		channels, colorType = 3, rgb
	}
	rows := max(stripBytes/(width*channels), 1)
	strips := make([]strip, (height+rows-1)/rows)
	var next atomic.Int32
	var group sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(strips)) {
		group.Go(func() {
			var d deflater
			f := filter{img: img, channels: channels}
			for i := int(next.Add(1)) - 1; i < len(strips); i = int(next.Add(1)) - 1 {
				filtered := f.rows(i*rows, min((i+1)*rows, height))
				strips[i] = strip{d.compress(filtered), len(filtered), adler32.Checksum(filtered)}
			}
		})
	}
	group.Wait()

	header := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(width)), uint32(height))
	file := appendChunk([]byte("\x89PNG\r\n\x1a\n"), "IHDR", header, []byte{8, colorType, 0, 0, 0})
	stream, checksum := [][]byte{{0x78, 0x01}}, uint32(1)
	for _, s := range strips {
		stream, checksum = append(stream, s.compressed), joinChecksums(checksum, s.checksum, s.length)
	}
	lastBlock := []byte{1, 0, 0, 0xff, 0xff}
	file = appendChunk(file, "IDAT", append(stream, binary.BigEndian.AppendUint32(lastBlock, checksum))...)
	_, err := w.Write(appendChunk(file, "IEND"))
	return err
}

func row(img *image.RGBA, y int) []byte { return img.Pix[y*img.Stride:][:4*img.Rect.Dx()] }

// opaque is img.Opaque, two pixels at a time.
func opaque(img *image.RGBA) bool {
	const alphas = 0xff000000ff000000
	for y := range img.Rect.Dy() {
		pixels, all := row(img, y), uint64(alphas)
		for ; len(pixels) >= 8; pixels = pixels[8:] {
			all &= binary.LittleEndian.Uint64(pixels)
		}
		if all != alphas || len(pixels) > 0 && pixels[3] != 0xff {
			return false
		}
	}
	return true
}

func appendChunk(file []byte, kind string, parts ...[]byte) []byte {
	start := len(file) + 4
	file = append(append(file, 0, 0, 0, 0), kind...)
	for _, part := range parts {
		file = append(file, part...)
	}
	binary.BigEndian.PutUint32(file[start-4:], uint32(len(file)-start-len(kind)))
	return binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(file[start:]))
}

// joinChecksums returns the Adler-32 of two pieces from theirs and the second's length.
func joinChecksums(first, second uint32, length int) uint32 {
	const modulus = 65521
	gained := uint64(first&0xffff) + modulus - 1 // by each running sum of the second piece
	low := (gained + uint64(second&0xffff)) % modulus
	high := (uint64(first>>16) + uint64(second>>16) + gained*uint64(length)) % modulus
	return uint32(high<<16 | low)
}

// filter turns rows of pixels into PNG's rows, each the difference from the one above.
type filter struct {
	img             *image.RGBA
	channels        int
	above, this, to []byte
}

func (f *filter) rows(from, to int) []byte {
	const up, slack = 2, 8 // words are read and written past the end of a row
	size := f.channels * f.img.Rect.Dx()
	if f.this == nil {
		f.above, f.this = make([]byte, size+slack), make([]byte, size+slack)
	}
	if need := (to-from)*(size+1) + slack; len(f.to) < need {
		f.to = make([]byte, need)
	}
	if clear(f.above); from > 0 {
		f.convert(f.above, from-1)
	}
	for y := from; y < to; y++ {
		f.convert(f.this, y)
		out := f.to[(y-from)*(size+1):]
		out[0] = up
		for i := 0; i < size; i += 8 {
			const tops = 0x8080808080808080 // eight subtractions at once, none borrowing from the next
			a, b := binary.LittleEndian.Uint64(f.this[i:]), binary.LittleEndian.Uint64(f.above[i:])
			binary.LittleEndian.PutUint64(out[1+i:], ((a|tops)-(b&^tops))^((a^^b)&tops))
		}
		f.above, f.this = f.this, f.above
	}
	return f.to[:(to-from)*(size+1)]
}

// convert stores a row as RGB, or as RGBA that is not multiplied by its alpha.
func (f *filter) convert(to []byte, y int) {
	pixels := row(f.img, y)
	if f.channels == 3 {
		for ; len(pixels) >= 4; pixels, to = pixels[4:], to[3:] {
			binary.LittleEndian.PutUint32(to, binary.LittleEndian.Uint32(pixels))
		}
		return
	}
	copy(to, pixels)
	for to = to[:len(pixels)]; len(to) >= 4; to = to[4:] {
		if alpha := to[3]; alpha != 0 && alpha != 0xff {
			to[0], to[1], to[2] = straighten(to[0], alpha), straighten(to[1], alpha), straighten(to[2], alpha)
		}
	}
}

// straighten divides a channel by an alpha that is not zero.
func straighten(channel, alpha uint8) uint8 {
	return uint8(min((uint32(channel)*0xff+uint32(alpha)/2)/uint32(alpha), 0xff))
}
