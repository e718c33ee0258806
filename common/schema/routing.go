package schema

import (
	"fmt"
	"hash/crc32"
	"unsafe"
)

// A hash is the product of two linear functions of a number, each modulo a prime of its own, modulo a third.
// That spreads any arithmetic progression, such as Snowflake ids, and stays within the 63 bits of SQL's integers.
const (
	firstPrime, firstFactor, firstOffset    = 2147483647, 1597334677, 1013904223
	secondPrime, secondFactor, secondOffset = 2147483629, 1103515245, 12345
	thirdPrime                              = 2147483587
)

// ShardOf returns the number of the shard that holds a key. It is the only routing rule
// in Go, and saved indexes depend on it. A text counts as the number that is its CRC-32.
func (c *Collection) ShardOf(key Key, shards int) int {
	n := key.Number
	if c.KeyForms != nil {
		n = uint64(crc32.ChecksumIEEE(unsafe.Slice(unsafe.StringData(key.Text), len(key.Text))))
	}
	if c.Hashed {
		n = (n%firstPrime*firstFactor + firstOffset) % firstPrime * ((n%secondPrime*secondFactor + secondOffset) % secondPrime) % thirdPrime
	}
	return int(n % uint64(shards))
}

// ShardInSQL is ShardOf for an SQL expression that gives the key's number.
func (c *Collection) ShardInSQL(number string, shards int) string {
	if c.Hashed {
		linear := func(prime, factor, offset int) string {
			return fmt.Sprintf("((%s %% %d * %d + %d) %% %[2]d)", number, prime, factor, offset)
		}
		number = fmt.Sprintf("%s * %s %% %d", linear(firstPrime, firstFactor, firstOffset), linear(secondPrime, secondFactor, secondOffset), thirdPrime)
	}
	return fmt.Sprintf("%s %% %d", number, shards)
}
