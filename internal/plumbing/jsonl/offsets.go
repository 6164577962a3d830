package jsonl

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// RecordsWithOffsets is like Records. After each line that has its newline, it also calls
// lineEnd with the number of bytes up to there.
func RecordsWithOffsets(r io.Reader, handle func(record []byte) error, lineEnd func(offset int64)) error {
	source := &limitedReader{r: r}
	reader := readerPool.Get().(*bufio.Reader) //nolint:forcetypeassert // the pool holds only this type
	reader.Reset(source)
	defer readerPool.Put(reader)
	defer reader.Reset(nil)
	var parser lineParser
	for {
		line, _, err := readLine(reader)
		parser.parseLine(bytes.TrimSpace(line), handle)
		if parser.stopped || errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		lineEnd(source.size - int64(reader.Buffered()))
	}
}
