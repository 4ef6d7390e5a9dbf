package encode

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// This is the part of DEFLATE (RFC 1951) that suits filtered rows: a Huffman code made for each
// piece, and no matches but runs of zeros. It is several times faster than package flate at its
// fastest, and makes files of about the same size.

const (
	endOfBlock     = 256
	symbols        = 286 // literals, the end of a block, and lengths
	minRun, maxRun = 8, 256
	maxCodeLength  = 14 // four codes and the bits left over fit in a word
)

// deflater compresses pieces of one stream, each on its own.
type deflater struct{ runs []run }

// run is a stretch of zeros that follows a zero.
type run struct{ start, length int }

// symbol returns the symbol for the run's length, and the extra bits that follow it.
func (r run) symbol() (symbol int, extra code) {
	n := r.length - 3
	size := bits.Len(uint(n)) - 3
	return 257 + 4*size + n>>size, code{uint32(n & (1<<size - 1)), uint32(size)}
}

// code is some bits, in the order in which they are written.
type code struct{ bits, length uint32 }

// compress returns blocks that end at a byte boundary, none of them the stream's last.
func (d *deflater) compress(data []byte) []byte {
	counts := d.survey(data)
	codes, size := huffman(&counts), 0
	for i, c := range codes {
		size += int(c.length) * int(counts[i])
	}
	w := bitWriter{data: make([]byte, size/8+len(d.runs)+symbols)}
	w.header(&codes)
	done := 0
	for _, r := range d.runs {
		symbol, extra := r.symbol()
		w.literals(data[done:r.start], &codes)
		w.write(codes[symbol])
		w.write(code{extra.bits, extra.length + 1}) // with the one code for a distance, which is 1
		done = r.start + r.length
	}
	w.literals(data[done:], &codes)
	w.write(codes[endOfBlock])
	w.write(code{0, 3}) // an empty stored block reaches the boundary
	return append(w.data[:w.at+int(w.count+7)/8], 0, 0, 0xff, 0xff)
}

// survey finds the runs, a word at a time, and counts the symbols.
func (d *deflater) survey(data []byte) (counts [symbols]uint32) {
	var lanes [4][256]uint32 // so that equal bytes need not wait for each other
	d.runs = d.runs[:0]
	i := 0
	for ; i+minRun <= len(data); i += minRun {
		word := binary.LittleEndian.Uint64(data[i:])
		switch last := len(d.runs) - 1; {
		case word != 0 || i == 0 || data[i-1] != 0:
			for range 2 {
				lanes[0][byte(word)]++
				lanes[1][byte(word>>8)]++
				lanes[2][byte(word>>16)]++
				lanes[3][byte(word>>24)]++
				word >>= 32
			}
		case last >= 0 && d.runs[last].start+d.runs[last].length == i && d.runs[last].length < maxRun:
			d.runs[last].length += minRun
		default:
			d.runs = append(d.runs, run{i, minRun})
		}
	}
	for _, b := range data[i:] {
		lanes[0][b]++
	}
	for b := range 256 {
		counts[b] = lanes[0][b] + lanes[1][b] + lanes[2][b] + lanes[3][b]
	}
	for _, r := range d.runs {
		symbol, _ := r.symbol()
		counts[symbol]++
	}
	counts[endOfBlock] = 1
	return counts
}

// huffman returns the canonical code for at least two symbols with the given counts.
func huffman(counts *[symbols]uint32) (codes [symbols]code) {
	leaves := make([]uint64, 0, symbols) // a count above a symbol
	for symbol, count := range counts {
		if count > 0 {
			leaves = append(leaves, uint64(count)<<16|uint64(symbol))
		}
	}
	slices.Sort(leaves)
	depths := treeDepths(leaves, 1)
	for floor := uint64(4); depths[0] > maxCodeLength; floor *= 2 {
		depths = treeDepths(leaves, floor)
	}
	var next [maxCodeLength + 2]uint32 // the first code of each length
	for i, leaf := range leaves {
		codes[uint16(leaf)].length = depths[i]
		next[depths[i]+1]++
	}
	for length := 1; length < len(next); length++ {
		next[length] = 2 * (next[length-1] + next[length])
	}
	for i := range codes {
		if c := &codes[i]; c.length > 0 {
			c.bits = bits.Reverse32(next[c.length]) >> (32 - c.length)
			next[c.length]++
		}
	}
	return codes
}

// treeDepths returns the depths of sorted leaves in their Huffman tree, the first being the
// deepest. Counts are raised to the floor, which flattens the tree.
func treeDepths(leaves []uint64, floor uint64) []uint32 {
	n := len(leaves)
	var weights [2 * symbols]uint64
	var parents [2 * symbols]int
	for i, leaf := range leaves {
		weights[i] = max(leaf>>16, floor)
	}
	leaf, inner := 0, n // the lightest of each kind that has no parent
	for node := n; node < 2*n-1; node++ {
		for range 2 {
			lightest := &inner
			if leaf < n && (inner == node || weights[leaf] <= weights[inner]) {
				lightest = &leaf
			}
			weights[node] += weights[*lightest]
			parents[*lightest] = node
			*lightest++
		}
	}
	depths := make([]uint32, 2*n-1)
	for node := 2*n - 3; node >= 0; node-- {
		depths[node] = depths[parents[node]] + 1
	}
	return depths[:n]
}

// bitWriter fills data, which must have a word to spare.
type bitWriter struct {
	data    []byte
	at      int
	pending uint64
	count   uint32 // of the pending bits, below 8
}

func (w *bitWriter) write(c code) { w.flush(w.pending|uint64(c.bits)<<w.count, w.count+c.length) }

func (w *bitWriter) flush(pending uint64, count uint32) {
	binary.LittleEndian.PutUint64(w.data[w.at:], pending)
	w.at, w.pending, w.count = w.at+int(count/8), pending>>(count&56), count%8
}

func (w *bitWriter) literals(data []byte, codes *[symbols]code) {
	for ; len(data) >= 4; data = data[4:] {
		a, b, c, d := codes[data[0]], codes[data[1]], codes[data[2]], codes[data[3]]
		low, high := uint64(a.bits|b.bits<<(a.length&31)), uint64(c.bits|d.bits<<(c.length&31))
		w.flush(w.pending|(low|high<<((a.length+b.length)&63))<<(w.count&63), w.count+a.length+b.length+c.length+d.length)
	}
	for _, b := range data {
		w.write(codes[b])
	}
}

// header starts a block with its own code, whose lengths it spells in four bits each.
func (w *bitWriter) header(codes *[symbols]code) {
	const dynamic, lengthSymbols = 2, 19
	w.write(code{dynamic<<1 | (symbols-257)<<3 | (lengthSymbols-4)<<13, 17})
	w.write(code{0, 3 * 3}) // the three symbols that repeat a length
	for range 16 {
		w.write(code{4, 3})
	}
	for _, c := range append(codes[:], code{length: 1}) {
		w.write(code{bits.Reverse32(c.length) >> 28, 4})
	}
}
