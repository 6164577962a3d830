package jsonl

import (
	"bufio"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// Document is Records for a transcript that is one JSON object, with its records
// in the member named list. Each other member is a record too, as an object of
// its own. Whatever precedes the object on its first lines is passed over.
//
// Nothing can be read past damage, which counts as one lost record.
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

// readMembers passes each member of an object to take, as an object of its own. For
// the array named list, it passes each element instead.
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
