package jsonl

import (
	"bufio"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// Document is like Records, for a transcript that is a single JSON object. Each
// element of the array named list is a record. Every other member is also passed as a
// record, in the form {"name":value}. Text before the opening brace is skipped.
//
// Reading stops at the first syntax error, which counts as one skipped record.
func Document(r io.Reader, list string, handle func(record []byte) error) (skipped int, err error) {
	buffered := bufio.NewReader(&limitedReader{r: r})
	if _, err := buffered.ReadSlice('{'); err == nil {
		_ = buffered.UnreadByte()
	}
	d := jsontext.NewDecoder(buffered, lenientOptions())
	err = readMembers(d, list, func(record []byte) error {
		err := handle(record)
		if err != nil && !errors.Is(err, Stop) {
			skipped++
			return nil
		}
		return err
	})
	if _, damaged := errors.AsType[*jsontext.SyntacticError](err); damaged || errors.Is(err, io.EOF) {
		return skipped + 1, nil
	} else if errors.Is(err, Stop) {
		return skipped, nil
	}
	return skipped, err
}

// readMembers passes each member of an object to handle, in the form {"name":value}.
// For the array named list, it passes each element instead.
func readMembers(d *jsontext.Decoder, list string, handle func([]byte) error) error {
	if _, err := d.ReadToken(); err != nil {
		return err
	}
	for d.PeekKind() != '}' {
		name, err := d.ReadValue()
		if err != nil {
			return err
		}
		prefix := "{" + string(name) + ":"
		if prefix == `{"`+list+`":` && d.PeekKind() == '[' {
			if err := readElements(d, handle); err != nil {
				return err
			}
			continue
		}
		value, err := d.ReadValue()
		if err != nil {
			return err
		}
		if err := handle(append(append([]byte(prefix), value...), '}')); err != nil {
			return err
		}
	}
	return nil
}

func readElements(d *jsontext.Decoder, handle func([]byte) error) error {
	if _, err := d.ReadToken(); err != nil {
		return err
	}
	for d.PeekKind() != ']' {
		value, err := d.ReadValue()
		if err != nil {
			return err
		}
		if err := handle(value); err != nil {
			return err
		}
	}
	_, err := d.ReadToken()
	return err
}
