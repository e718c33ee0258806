package redact_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"bole/common/redact"
)

func TestMessagesLoseTheirValues(t *testing.T) {
	server := func(number uint16, state, message string) error {
		return fmt.Errorf("database d: %w", &mysql.MySQLError{Number: number, SQLState: [5]byte([]byte(state)), Message: message})
	}
	for want, err := range map[string]error{
		`pay "…" is no number`:                              fmt.Errorf("pay %q is no number", `张"三\`),
		"database d: Error 1062 (23000): Duplicate entry …": server(1062, "23000", "Duplicate entry '张'三' for key 'k'"),
		"database d: Error 1064 (42000): near …":            server(1064, "42000", "near '张三"),
		"database d: Error 1644 (42000): ":                  server(1644, "42000", "张三 is barred"),
		"database d: Error 1045 (28000): denied for 'bole'": server(1045, "28000", "denied for 'bole'"),
		"plain": errors.New("plain"),
	} {
		require.Equal(t, want, redact.Error(err))
	}
}

func TestAPanicKeepsOnlyTheRuntimesWords(t *testing.T) {
	require.Equal(t, "a panic with a string", redact.Panic("张三"))
	defer func() { require.Contains(t, redact.Panic(recover()), "index out of range") }()
	t.Log(make([]int, len(t.Name()))[1000])
}
