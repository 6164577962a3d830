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
func Document(r io.Reader, list string, take func(record []byte) error) (skipped int, err error) {
	buffered := bufio.NewReader(&bounded{r: r})
	if _, err := buffered.ReadSlice('{'); err == nil {
		_ = buffered.UnreadByte()
	}
	d := jsontext.NewDecoder(buffered, lenient())
	err = members(d, list, func(record []byte) error {
		err := take(record)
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

// members passes each member of an object to take, as an object of its own. For
// the array named list, it passes each element instead.
func members(d *jsontext.Decoder, list string, take func([]byte) error) error {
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
			if err := elements(d, take); err != nil {
				return err
			}
			continue
		}
		value, err := d.ReadValue()
		if err != nil {
			return err
		}
		if err := take(append(append([]byte(prefix), value...), '}')); err != nil {
			return err
		}
	}
	return nil
}

func elements(d *jsontext.Decoder, take func([]byte) error) error {
	if _, err := d.ReadToken(); err != nil {
		return err
	}
	for d.PeekKind() != ']' {
		value, err := d.ReadValue()
		if err != nil {
			return err
		}
		if err := take(value); err != nil {
			return err
		}
	}
	_, err := d.ReadToken()
	return err
}
