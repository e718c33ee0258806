package schema

// ShardOf returns the number of the shard that holds a key. It is the only routing
// rule in Go. table.Table.Scan repeats it in SQL to read fewer rows, and saved
// indexes depend on it.
func ShardOf(key uint64, shards int) int { return int(key % uint64(shards)) }
