package table

import (
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/shopspring/decimal"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"bole/common/schema"
)

// keyColumns turns the values of some columns into a schema.Key and back. They are
// those of a collection's key, or those that tell a related table's rows apart.
type keyColumns struct {
	db      *DB
	columns []column
	// forms is nil for one whole number up to most. name is what messages call the key.
	forms schema.KeyForms
	most  uint64
	name  string
}

// anyPart is the form of a column of SQLite's that only tells rows apart, and may hold any type. A letter for that comes first.
const anyPart schema.KeyForm = "any"

// keyForm returns how a column is written as a part of a key, or nothing if it cannot be one.
func (db *DB) keyForm(c *column) schema.KeyForm {
	declares := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(c.declared, word) })
	}
	switch {
	case db.mysql != nil:
	case declares("blob", "binary"):
		return schema.UUIDPart
	case c.kind == textKind && !c.untyped, !declares("int") && declares("uuid", "guid", "string", "date", "time"):
		return schema.TextPart
	default:
		return schema.IntegerPart
	}
	switch {
	case c.kind == integerKind, c.kind == yearKind, c.kind == decimalKind && c.scale == 0:
		return schema.IntegerPart
	case c.base == "uuid", c.declared == "binary(16)", c.declared == "varbinary(16)":
		return schema.UUIDPart
	case c.base == "binary":
		return schema.HexPart
	case c.kind == textKind && !c.json, c.kind == enumKind, c.kind == dateKind, c.kind == datetimeKind, c.kind == decimalKind:
		return schema.TextPart
	}
	return ""
}

// keyForms returns those of a collection's key.
func (db *DB) keyForms(columns []column) (forms schema.KeyForms, _ error) {
	for i := range columns {
		c := &columns[i]
		form := db.keyForm(c)
		switch {
		case len(columns) == 1 && (form == schema.IntegerPart || c.kind == decimalKind || c.kind == bitKind || c.kind == floatKind):
			return nil, nil
		case form == "":
			return nil, fmt.Errorf("the column %s is %s, which cannot be in a key; name one of whole numbers, text, UUIDs or dates", c.name, c.declared)
		}
		forms = append(forms, form)
	}
	return forms, nil
}

// holdsBytes reports whether a column is compared byte by byte with what it is given.
func (c *column) holdsBytes() bool {
	return strings.HasSuffix(c.base, "binary") || strings.HasSuffix(c.base, "blob")
}

// binary is bytes that gorm passes as one value, even after a bracket.
type binary []byte

func (b binary) Value() (driver.Value, error) { return []byte(b), nil }

func (k *keyColumns) names() (names []string) {
	for i := range k.columns {
		names = append(names, k.columns[i].name)
	}
	return names
}

// selected returns the SQL that reads each column for decode.
func (k *keyColumns) selected(alias string) (list []string) {
	for i := range k.columns {
		list = append(list, k.db.selected(alias, &k.columns[i]))
	}
	return list
}

// decode returns the key of the columns' values as either driver gives them, or else why they are none.
func (k *keyColumns) decode(values []any) (key schema.Key, fault string) {
	if k.forms == nil {
		key.Number, fault = k.decodeNumber(values[0])
		return key, fault
	}
	parts := make([]string, 0, 4)
	for i, form := range k.forms {
		part, fault := decodePart(&k.columns[i], form, values[i])
		if fault != "" {
			return key, k.columns[i].name + " " + fault
		}
		parts = append(parts, part)
	}
	key = k.forms.Join(parts)
	if len(key.Text) > schema.MaxKeyBytes {
		return schema.Key{}, fmt.Sprintf("%s %.40q has more than the limit of %d bytes", k.name, key.Text, schema.MaxKeyBytes)
	}
	return key, ""
}

func (k *keyColumns) decodeNumber(value any) (number uint64, fault string) {
	if number, ok := value.(int64); ok && number >= 0 && uint64(number) <= k.most {
		return uint64(number), ""
	}
	if value == nil {
		return 0, k.name + " is NULL"
	}
	text := asText(value)
	number, ok := plainInteger(text)
	// SQLite can leave a blob of digits in an integer column, beside the same number.
	mistyped := k.columns[0].kind == numericKind
	if !ok || mistyped || number > k.most {
		return 0, fmt.Sprintf("%s %.40q is not a whole number from 0 to %d", k.name, text, k.most)
	}
	return number, ""
}

func decodePart(c *column, form schema.KeyForm, value any) (part, fault string) {
	number, isNumber := value.(int64)
	bytes, isBytes := value.([]byte)
	// SQLite keeps any type in any column, and calls a blob unequal to the same text.
	onSQLite := c.base == ""
	switch {
	case value == nil:
		return "", "is NULL"
	case form == anyPart:
		return encodeAny(value), ""
	case isNumber && (form == schema.IntegerPart || form == schema.TextPart):
		return strconv.FormatInt(number, 10), ""
	case form == schema.HexPart:
		return hex.EncodeToString(bytes), ""
	case form == schema.UUIDPart && c.base == "uuid":
		return asText(value), ""
	case form == schema.UUIDPart && len(bytes) == schema.UUIDBytes:
		return schema.FormatUUID(bytes), ""
	case form == schema.UUIDPart:
		return "", fmt.Sprintf("%.40q is not the %d bytes of a UUID", asText(value), schema.UUIDBytes)
	}
	text := asText(value)
	if c.kind == decimalKind {
		exact, _ := decimal.NewFromString(text)
		text = exact.String()
	}
	_, isFloat := value.(float64)
	switch {
	case form == schema.IntegerPart && (onSQLite || len(text) > schema.MaxPartDigits):
		return "", fmt.Sprintf("%.40q is not a whole number", text)
	case onSQLite && (isBytes || isFloat), !utf8.ValidString(text):
		return "", fmt.Sprintf("%.40q is not text in UTF-8", text)
	}
	return text, ""
}

func encodeAny(value any) string {
	switch value := value.(type) {
	case int64:
		return "i" + strconv.FormatInt(value, 10)
	case float64:
		return "f" + strconv.FormatFloat(value, 'g', -1, 64)
	case []byte:
		return "b" + hex.EncodeToString(value)
	}
	// The text may not be UTF-8, as that of a Key must.
	return "t" + hex.EncodeToString([]byte(asText(value)))
}

func decodeAny(part string) any {
	kind, text := part[:min(len(part), 1)], part[min(len(part), 1):]
	bytes, _ := hex.DecodeString(text)
	switch kind {
	case "i":
		number, _ := strconv.ParseInt(text, 10, 64)
		return number
	case "f":
		number, _ := strconv.ParseFloat(text, 64)
		return number
	case "b":
		return binary(bytes)
	}
	return string(bytes)
}

// integer reports whether SQL can do arithmetic on a key that is one whole number.
func (k *keyColumns) integer() bool {
	return k.forms == nil && (k.columns[0].kind == integerKind || k.columns[0].kind == numericKind)
}

// arguments returns the value of each column, or why the columns cannot hold the key.
func (k *keyColumns) arguments(key schema.Key) ([]any, error) {
	if k.forms == nil {
		argument, err := k.numberArgument(key.Number)
		return []any{argument}, err
	}
	arguments := make([]any, len(k.forms))
	for i, part := range k.forms.Split(key) {
		var err error
		arguments[i], err = partArgument(&k.columns[i], k.forms[i], part)
		if err != nil {
			return nil, k.columns[i].doesNotFit(&schema.Field{Name: k.name}, part, err)
		}
	}
	return arguments, nil
}

func (k *keyColumns) numberArgument(number uint64) (any, error) {
	c, field := &k.columns[0], &schema.Field{Name: k.name, Type: schema.KeyType}
	switch {
	case (k.integer() || c.untyped) && number <= min(c.maxInteger, math.MaxInt64):
		// database/sql converts any other type by reflection.
		return int64(number), nil
	case (k.integer() || c.untyped) && number <= c.maxInteger, c.kind == decimalKind:
		return number, nil
	case k.integer():
		return nil, c.doesNotFit(field, strconv.FormatUint(number, 10), fmt.Errorf("it is not a whole number from 0 to %d", c.maxInteger))
	}
	return c.argument(field, strconv.FormatUint(number, 10))
}

func partArgument(c *column, form schema.KeyForm, part string) (any, error) {
	switch {
	case form == anyPart:
		return decodeAny(part), nil
	case form == schema.UUIDPart && c.base == "uuid":
		return part, nil
	case form == schema.UUIDPart, form == schema.HexPart:
		bytes, err := hex.DecodeString(strings.ReplaceAll(part, "-", ""))
		if c.base == "binary" && int(c.maxBytes) != len(bytes) {
			err = fmt.Errorf("it has %d bytes", len(bytes))
		}
		return binary(bytes), err
	case c.kind == decimalKind:
		// As text it would be compared as a double.
		if exact, err := decimal.NewFromString(part); err != nil || strings.ContainsAny(part, "eE") || exact.String() != part {
			return nil, errors.New("it is not a number in plain digits")
		}
		_, err := c.number(part)
		return raw(part), err
	case form == schema.IntegerPart:
		if number, err := strconv.ParseInt(part, 10, 64); err == nil {
			return number, nil
		}
		return c.number(part)
	case (c.kind == dateKind || c.kind == datetimeKind) && !zeroDate(part):
		layout := map[kind]string{dateKind: time.DateOnly, datetimeKind: time.DateTime}[c.kind]
		// A column may hold a date such as 2019-03-00.
		if _, err := time.Parse(layout, strings.ReplaceAll(part, "-00", "-01")); err != nil {
			return nil, fmt.Errorf("it is not written like %s", layout)
		}
		return part, nil
	case c.charset == "ascii" && !isASCII(part):
		return nil, errors.New("it is not ASCII")
	}
	// A key is taken as the server gives it, even if it is double-encoded, or two could become one.
	plain := *c
	plain.mayDoubleEncode, plain.doubleEncoding = false, doubleEncodeNone
	return plain.fitText(part)
}

// among returns the condition that a row has one of some keys. It leaves out those that the columns cannot hold.
func (k *keyColumns) among(alias string, keys []schema.Key) clause.Expr {
	var listed []any
	for _, key := range keys {
		arguments, err := k.arguments(key)
		switch {
		case err != nil:
		case len(arguments) > 1:
			listed = append(listed, arguments)
		case k.forms == nil && k.columns[0].untyped:
			// SQLite may hold the number as text.
			listed = append(listed, arguments[0], strconv.FormatUint(key.Number, 10))
		default:
			listed = append(listed, arguments[0])
		}
	}
	names := make([]string, len(k.columns))
	for i := range names {
		names[i] = k.db.qualified(alias, k.columns[i].name)
	}
	switch columns := raw(strings.Join(names, ", ")); {
	case listed == nil:
		return gorm.Expr("1 = 0")
	case len(names) == 1:
		return gorm.Expr("? IN ?", columns, listed)
	case k.db.mysql == nil:
		// SQLite uses an index only for a SELECT.
		return gorm.Expr("( ?) IN (SELECT * FROM (VALUES "+strings.Repeat(", ?", len(listed))[2:]+"))", append([]any{columns}, listed...)...)
	}
	// MariaDB reads the whole table for a DELETE or an UPDATE by a list of rows.
	alternatives := make([]any, len(listed))
	for i, arguments := range listed {
		alternatives[i] = k.equal(alias, arguments.([]any))
	}
	return gorm.Expr("( "+strings.Repeat(" OR ?", len(listed))[4:]+")", alternatives...)
}

// equal returns the condition that a row has some arguments.
func (k *keyColumns) equal(alias string, arguments []any) clause.Expr {
	var pairs []any
	for i, argument := range arguments {
		pairs = append(pairs, raw(k.db.qualified(alias, k.columns[i].name)), argument)
	}
	return gorm.Expr(strings.Repeat(" AND ? = ?", len(arguments))[5:], pairs...)
}

// numberInSQL returns the expression whose number schema.Collection.ShardOf routes by, if SQL has one.
func (k *keyColumns) numberInSQL(alias string) (string, bool) {
	c := &k.columns[0]
	switch name := k.db.qualified(alias, c.name); {
	case k.forms == nil:
		return name, k.integer()
	case len(k.forms) > 1 || k.db.mysql == nil:
	case c.declared == "binary(16)":
		return "CRC32(LOWER(INSERT(INSERT(INSERT(INSERT(HEX(" + name + "), 9, 0, '-'), 14, 0, '-'), 19, 0, '-'), 24, 0, '-')))", true
	case c.base == "uuid", c.maxChars > 0 && c.maxChars*utf8.UTFMax <= schema.MaxKeyBytes:
		return "CRC32(CONVERT(" + name + " USING utf8mb4))", true
	}
	return "", false
}
