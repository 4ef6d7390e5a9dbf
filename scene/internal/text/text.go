// Package text splits the line-based model formats into words and numbers.
package text

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/kilnerr"
)

// TrimBOM removes a UTF-8 byte order mark.
func TrimBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\xef\xbb\xbf")) }

// Scanner is a cursor in a text whose lines end in LF, CRLF or CR. A copy is a bookmark.
type Scanner struct {
	data      []byte
	pos, line int
	wavefront bool
	lower     [24]byte
}

// NewScanner returns a scanner at the start of data.
func NewScanner(data []byte) Scanner {
	return Scanner{data: data, pos: len(data) - len(TrimBOM(data)), line: 1}
}

// NewWavefrontScanner is NewScanner for OBJ and MTL, in which # starts a comment and a backslash
// continues a line.
func NewWavefrontScanner(data []byte) Scanner {
	s := NewScanner(data)
	s.wavefront = true
	return s
}

// Offset returns the number of bytes before the cursor.
func (s *Scanner) Offset() int { return s.pos }

// Line returns the number of the cursor's line, from 1.
func (s *Scanner) Line() int { return s.line }

// Errorf returns an invalid-input error that names the cursor's line.
func (s *Scanner) Errorf(format string, args ...any) error {
	return kilnerr.Invalid("line %d: %s", s.line, fmt.Sprintf(format, args...))
}

func isBreak(c byte) bool { return c == '\n' || c == '\r' }

// isBlank counts control characters as space: old editors end a file with Ctrl-Z or pad it with NUL.
func isBlank(c byte) bool { return c <= ' ' && !isBreak(c) }

func (s *Scanner) atLineEnd() bool { return s.pos == len(s.data) || isBreak(s.data[s.pos]) }

func (s *Scanner) skipLine() {
	for !s.atLineEnd() {
		s.pos++
	}
}

func (s *Scanner) skipBreak() {
	if s.pos == len(s.data) {
		return
	}
	if s.data[s.pos] == '\r' && s.pos+1 < len(s.data) && s.data[s.pos+1] == '\n' {
		s.pos++
	}
	s.pos++
	s.line++
}

// continues reports whether the byte at i is a backslash that joins its line to the next.
func (s *Scanner) continues(i int) bool {
	if s.data[i] != '\\' || !s.wavefront {
		return false
	}
	for i++; i < len(s.data) && isBlank(s.data[i]); i++ {
	}
	return i == len(s.data) || isBreak(s.data[i])
}

func (s *Scanner) skipBlanks() {
	for s.pos < len(s.data) {
		switch {
		case isBlank(s.data[s.pos]):
			s.pos++
		case s.continues(s.pos):
			s.skipLine()
			s.skipBreak()
		default:
			return
		}
	}
}

// Word returns the next word on the line, or nothing at its end.
func (s *Scanner) Word() []byte {
	s.skipBlanks()
	start, end := s.pos, s.pos
	for ; end < len(s.data) && s.data[end] > ' '; end++ {
		if c := s.data[end]; c == '#' && s.wavefront || c == '\\' && s.continues(end) {
			break
		}
	}
	s.pos = end
	return s.data[start:end]
}

// Rest returns what is left of the line without the space around it. A name may hold a #.
func (s *Scanner) Rest() string {
	s.skipBlanks()
	start := s.pos
	s.skipLine()
	return string(bytes.TrimRightFunc(s.data[start:s.pos], func(r rune) bool { return r <= ' ' }))
}

// EndLine skips what is left of the line.
func (s *Scanner) EndLine() {
	for !s.atLineEnd() {
		if s.data[s.pos] == '#' {
			s.skipLine()
		} else if s.continues(s.pos) {
			s.skipBlanks()
		} else {
			s.pos++
		}
	}
}

// More moves to the next word, on this line or a later one, and reports whether there is one.
func (s *Scanner) More() bool {
	for {
		s.skipBlanks()
		switch {
		case s.pos == len(s.data):
			return false
		case s.wavefront && s.data[s.pos] == '#':
			s.skipLine()
		case isBreak(s.data[s.pos]):
			s.skipBreak()
		default:
			return true
		}
	}
}

// Keyword returns the next word in lower case, cut short if it is longer than any keyword.
// The next call overwrites it.
func (s *Scanner) Keyword() []byte {
	word := s.lower[:copy(s.lower[:], s.Word())]
	for i, c := range word {
		if 'A' <= c && c <= 'Z' {
			word[i] += 'a' - 'A'
		}
	}
	return word
}

// Number reads the next word of the line as a number, which may be NaN or infinite.
func (s *Scanner) Number() (float64, error) { return s.parse(s.Word()) }

// Numbers fills values from the line until either ends, and returns how many it read.
// Fewer than least is an error.
func (s *Scanner) Numbers(values []float64, least int) (n int, err error) {
	for ; n < len(values); n++ {
		word := s.Word()
		if len(word) == 0 && n >= least {
			break
		}
		if values[n], err = s.parse(word); err != nil {
			return n, err
		}
	}
	return n, nil
}

func (s *Scanner) parse(word []byte) (float64, error) {
	value, err := strconv.ParseFloat(string(word), 64)
	switch {
	case err == nil:
		return value, nil
	case len(word) == 0:
		return 0, s.Errorf("a number is missing; the file is cut short or damaged")
	case strings.Contains(strings.ToLower(string(word)), "nan"): // C libraries write -nan and -nan(ind)
		return math.NaN(), nil
	case bytes.ContainsRune(word, ','):
		return 0, s.Errorf("%.40q is not a number; write a decimal point, and spaces between numbers", word)
	}
	return 0, s.Errorf("%.40q is not a number", word)
}
