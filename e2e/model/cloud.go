package model

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"net/http"
	"net/http/httptest"
	"regexp"
)

// This file implements the Messages API as Amazon Bedrock and Google Vertex AI serve it.

var modelInPath = regexp.MustCompile(`/models?/(.+)[:/]\w[\w-]*$`)

// decodeCloud decodes a request whose model is in its URL.
func decodeCloud(r *Request) error {
	err := decodeMessages(r)
	if match := modelInPath.FindStringSubmatch(r.path); match != nil {
		r.Model = match[1]
	}
	return err
}

// encodeBedrockStream sends each server-sent event of a reply as a frame of an AWS event stream.
func encodeBedrockStream(w http.ResponseWriter, r Request, reply Reply) {
	if reply.Status != 0 {
		failMessages(w, reply)
		return
	}
	events := httptest.NewRecorder()
	r.Body = []byte(`{"stream":true}`) // Bedrock's URL says so instead
	encodeMessages(events, r, reply)
	w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	for line := range bytes.Lines(events.Body.Bytes()) {
		if data, ok := bytes.CutPrefix(line, []byte("data: ")); ok {
			_, _ = w.Write(eventFrame(marshal(object{"bytes": data})))
		}
	}
}

// eventFrame returns a frame: two lengths, their checksum, headers, the payload and a last checksum.
func eventFrame(payload string) []byte {
	// Each header is a name and a string (type 7), both after their lengths.
	const headers = "\x0b:event-type\x07\x00\x05chunk" + "\x0d:message-type\x07\x00\x05event"
	withChecksum := func(data []byte) []byte { return binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)) }
	lengths := binary.BigEndian.AppendUint32(nil, uint32(16+len(headers)+len(payload)))
	lengths = binary.BigEndian.AppendUint32(lengths, uint32(len(headers)))
	return withChecksum(append(withChecksum(lengths), headers+payload...))
}
