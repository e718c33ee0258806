package changelog

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	gomysql "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
	"github.com/klauspost/compress/zstd"
)

// decoder parses raw events, and leaves undecoded the rows of tables that are not followed.
// It does two things that the library does not: it streams a compressed transaction, and it
// reads tables that have MariaDB's COMPRESSED columns.
type decoder struct {
	follows func(*replication.TableMapEvent) bool
	// inner parses the events of a compressed transaction, which have no checksums.
	outer, inner *replication.BinlogParser
	// checksum is the number of bytes that end an outer event.
	checksum int
}

func newDecoder(flavor string, follows func(*replication.TableMapEvent) bool) *decoder {
	d := &decoder{follows: follows, outer: replication.NewBinlogParser(), inner: replication.NewBinlogParser()}
	for _, parser := range []*replication.BinlogParser{d.outer, d.inner} {
		parser.SetFlavor(flavor)
		parser.SetRowsEventDecodeFunc(d.decodeRows)
	}
	return d
}

func (d *decoder) decodeRows(event *replication.RowsEvent, data []byte) error {
	start, err := event.DecodeHeader(data)
	if err == nil && d.follows(event.Table) && event.DecodeData(start, data) != nil {
		event.Rows = nil
	}
	return err
}

// Offsets in an event's header, and the size of the table id that begins a rows event's body.
const (
	typeOffset  = 4
	sizeOffset  = 9
	tableIDSize = 6
)

// decode passes visit the event, or the events inside it. It may change raw.
func (d *decoder) decode(raw []byte, visit func(*replication.BinlogEvent)) (err error) {
	kind := replication.EventType(raw[typeOffset])
	defer func() {
		// The library panics on some damaged events, and its errors hold the event's rows.
		if recover() != nil || err != nil {
			err = fmt.Errorf("%w: a %v cannot be parsed", ErrLost, kind)
		}
	}()
	if kind == replication.TRANSACTION_PAYLOAD_EVENT {
		return d.unpack(raw[replication.EventHeaderSize:len(raw)-d.checksum], visit)
	}
	event, err := parse(d.outer, raw)
	if err != nil {
		return err
	}
	if format, ok := event.Event.(*replication.FormatDescriptionEvent); ok {
		d.checksum = 0
		if format.ChecksumAlgorithm == replication.BINLOG_CHECKSUM_ALG_CRC32 {
			d.checksum = replication.BinlogChecksumLength
		}
		copied, err := d.inner.Parse(raw)
		if err != nil {
			return err
		}
		copied.Event.(*replication.FormatDescriptionEvent).ChecksumAlgorithm = replication.BINLOG_CHECKSUM_ALG_OFF
	}
	visit(event)
	return nil
}

// MariaDB's types for COMPRESSED columns. Their values are framed like those of the plain types.
const (
	typeCompressedBlob    = 140
	typeCompressedVarchar = 141
)

func parse(parser *replication.BinlogParser, raw []byte) (*replication.BinlogEvent, error) {
	event, err := parser.Parse(raw)
	if err != nil {
		return nil, err
	}
	mapped, ok := event.Event.(*replication.TableMapEvent)
	if !ok {
		return event, nil
	}
	patched := false
	// ColumnType is a slice of raw.
	for i, kind := range mapped.ColumnType {
		switch kind {
		case typeCompressedBlob:
			mapped.ColumnType[i], patched = gomysql.MYSQL_TYPE_BLOB, true
		case typeCompressedVarchar:
			mapped.ColumnType[i], patched = gomysql.MYSQL_TYPE_VARCHAR, true
		}
	}
	if patched {
		return parser.Parse(raw)
	}
	return event, nil
}

// unpack reads the body of one of MySQL's compressed transactions, an event at a time.
func (d *decoder) unpack(body []byte, visit func(*replication.BinlogEvent)) error {
	compression, payload := splitPayload(body)
	var source io.Reader = bytes.NewReader(payload)
	if compression != replication.NONE {
		unpacker, err := zstd.NewReader(source, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		defer unpacker.Close()
		source = unpacker
	}
	followed := map[uint64]bool{}
	for events := bufio.NewReader(source); ; {
		head, err := events.Peek(replication.EventHeaderSize + tableIDSize)
		if len(head) == 0 && errors.Is(err, io.EOF) {
			return nil
		}
		if len(head) < replication.EventHeaderSize {
			return err
		}
		size := max(int(binary.LittleEndian.Uint32(head[sizeOffset:])), replication.EventHeaderSize)
		if !isWanted(head, followed) {
			if _, err := events.Discard(size); err != nil {
				return err
			}
			continue
		}
		raw := make([]byte, size)
		if _, err := io.ReadFull(events, raw); err != nil {
			return err
		}
		event, err := parse(d.inner, raw)
		if err != nil {
			return err
		}
		if mapped, ok := event.Event.(*replication.TableMapEvent); ok {
			followed[mapped.TableID] = d.follows(mapped)
		}
		visit(event)
	}
}

// splitPayload reads the fields, each a type, a length and a value, that come before a transaction's events.
func splitPayload(body []byte) (compression uint64, payload []byte) {
	next := func() uint64 {
		number, _, size := gomysql.LengthEncodedInt(body)
		body = body[size:]
		return number
	}
	for field := next(); field != replication.OTW_PAYLOAD_HEADER_END_MARK; field = next() {
		size := next()
		if field == replication.OTW_PAYLOAD_COMPRESSION_TYPE_FIELD {
			compression, _, _ = gomysql.LengthEncodedInt(body)
		}
		body = body[size:]
	}
	return compression, body
}

// isWanted reports, from the first bytes of an event, whether to decode it. followed
// has the ids of the followed tables.
func isWanted(head []byte, followed map[uint64]bool) bool {
	switch replication.EventType(head[typeOffset]) {
	case replication.WRITE_ROWS_EVENTv2, replication.UPDATE_ROWS_EVENTv2, replication.DELETE_ROWS_EVENTv2, replication.PARTIAL_UPDATE_ROWS_EVENT,
		replication.WRITE_ROWS_EVENTv1, replication.UPDATE_ROWS_EVENTv1, replication.DELETE_ROWS_EVENTv1:
		return followed[gomysql.FixedLengthInt(head[replication.EventHeaderSize:])]
	case replication.ROWS_QUERY_EVENT:
		return false
	}
	return true
}
