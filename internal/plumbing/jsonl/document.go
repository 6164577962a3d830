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

func members(d *jsontext.Decoder, list string, take func([]byte) error) error {
	_, err := d.ReadToken()
	for err == nil && d.PeekKind() != '}' {
		var name, value jsontext.Value
		if name, err = d.ReadValue(); err != nil {
			break
		}
		record := "{" + string(name) + ":"
		if record == `{"`+list+`":` && d.PeekKind() == '[' {
			err = elements(d, take)
		} else if value, err = d.ReadValue(); err == nil {
			err = take(append(append([]byte(record), value...), '}'))
		}
	}
	return err
}

func elements(d *jsontext.Decoder, take func([]byte) error) error {
	_, err := d.ReadToken()
	for err == nil && d.PeekKind() != ']' {
		var value jsontext.Value
		if value, err = d.ReadValue(); err == nil {
			err = take(value)
		}
	}
	if err == nil {
		_, err = d.ReadToken()
	}
	return err
}
