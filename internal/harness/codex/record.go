package codex

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/zstd"

	"handoff/internal/jsonl"
)

// A record is one line of a transcript.
type record struct {
	Timestamp string  `json:"timestamp"`
	Ordinal   *int64  `json:"ordinal"`
	Type      string  `json:"type"`
	Payload   payload `json:"payload"`
}

// A payload holds the fields that we read, of every type of record and of the
// items inside them.
type payload struct {
	Type   string   `json:"type"`
	ID     string   `json:"id"`
	TurnID string   `json:"turn_id"`
	Item   *payload `json:"item"`

	Dir          string    `json:"cwd"`
	Model        string    `json:"model"`
	Source       jsonl.Raw `json:"source"`
	ThreadSource string    `json:"thread_source"`
	HistoryMode  string    `json:"history_mode"`
	Base         *base     `json:"history_base"`
	Turns        int       `json:"num_turns"`

	Role    string `json:"role"`
	Content prose  `json:"content"`
	Message prose  `json:"message"`
	Text    string `json:"text"`
	Summary prose  `json:"summary_text"`
	Error   prose  `json:"error"`

	CallID    string `json:"call_id"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Input     string `json:"input"`
	Arguments source `json:"arguments"`
	Action    source `json:"action"`
	Output    prose  `json:"output"`

	Status   string            `json:"status"`
	Command  prose             `json:"command"`
	Printed  string            `json:"aggregated_output"`
	ExitCode *int              `json:"exit_code"`
	Changes  map[string]change `json:"changes"`
	Success  bool              `json:"success"`
	Server   string            `json:"server"`
	Tool     string            `json:"tool"`
	Result   jsonl.Raw         `json:"result"`
}

// A base names the part of another transcript that a fork continues.
type base struct {
	ID  string `json:"thread_id"`
	End int64  `json:"end_ordinal_exclusive"`
}

// prose is the pieces of text in a string, a list of content blocks, or an
// object that holds either.
type prose []string

func (p *prose) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	*p = nil
	return p.collect(d)
}

func (p *prose) collect(d *jsontext.Decoder) error {
	kind := d.PeekKind()
	if kind != '[' && kind != '{' {
		token, err := d.ReadToken()
		if err == nil && kind == '"' {
			*p = append(*p, token.String())
		}
		return err
	}
	_, err := d.ReadToken()
	for err == nil && d.PeekKind() != ']' && d.PeekKind() != '}' {
		if kind == '{' {
			var name jsontext.Token
			if name, err = d.ReadToken(); err != nil {
				break
			}
			if key := name.String(); key != "text" && key != "content" && key != "message" {
				err = d.SkipValue()
				continue
			}
		}
		err = p.collect(d)
	}
	if err == nil {
		_, err = d.ReadToken()
	}
	return err
}

func (p prose) String() string { return strings.Join(p, "\n") }

// source is JSON text, stored either as itself or inside a string.
type source string

func (s *source) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() == '"' {
		token, err := d.ReadToken()
		if err == nil {
			*s = source(token.String())
		}
		return err
	}
	value, err := d.ReadValue()
	*s = source(value)
	return err
}

func (r *record) time() time.Time {
	t, _ := time.Parse(time.RFC3339, r.Timestamp)
	return t
}

var errNoRecord = errors.New("not a record")

// parseRecord decodes a line. Those of the first versions have no envelope.
func parseRecord(line []byte) (*record, error) {
	r := new(record)
	if line[0] != '{' || !decodeLoosely(line, r) {
		return nil, errNoRecord
	}
	if !bytes.Contains(line, []byte(`"payload":`)) {
		decodeLoosely(line, &r.Payload)
		if r.Type != "" {
			r.Type = "response_item"
		} else if r.Payload.ID != "" && r.Timestamp != "" && bytes.Contains(line, []byte(`"instructions":`)) {
			r.Type = "session_meta"
		}
	}
	return r, nil
}

// bookkeeping reports whether a line is a single record of no use to us, which
// is told without parsing it. Such lines are much of a transcript.
func bookkeeping(line []byte) bool {
	const opening = `{"timestamp":"`
	_, kind, _ := bytes.Cut(line[:min(len(line), 200)], []byte(`,"type":"`))
	for _, useless := range []string{
		`event_msg","payload":{"type":"token_count"`, `response_item","payload":{"type":"reasoning"`,
		`response_item","payload":{"type":"additional_tools"`, `event_msg","payload":{"type":"thread_settings_applied"`,
		`world_state"`, `token_usage_record"`,
	} {
		if bytes.HasPrefix(kind, []byte(useless)) {
			return bytes.HasPrefix(line, []byte(opening)) && bytes.HasSuffix(line, []byte("}}")) && !bytes.Contains(line[1:], []byte(opening))
		}
	}
	return false
}

// scan gives take the records in r until it returns false, and returns how many
// were damaged.
func scan(r io.Reader, take func(*record) bool) (skipped int, err error) {
	return jsonl.Records(r, func(line []byte) error {
		if bookkeeping(line) {
			return nil
		}
		r, err := parseRecord(line)
		if err == nil && !take(r) {
			return jsonl.Stop
		}
		return err
	})
}

// withTranscript calls use with a transcript's text, unpacked if need be.
func withTranscript(path string, use func(io.Reader) error) error {
	file, err := jsonl.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var r io.Reader = file
	var magic [4]byte
	if _, err := file.ReadAt(magic[:], 0); err == nil && string(magic[:]) == "\x28\xb5\x2f\xfd" {
		unpacker, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
		if err != nil {
			return err
		}
		defer unpacker.Close()
		r = unpacker
	}
	if err := use(r); err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}
