package table

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"bole/common/schema"

	"gorm.io/gorm"
)

// transaction runs write in one, and again if it loses a race with another writer.
func (t *Table) transaction(ctx context.Context, write func(tx *gorm.DB) error) error {
	try := func(orm *gorm.DB) (err error) {
		for range attempts {
			err = orm.Transaction(write)
			if !mysqlError(err, errDuplicate, errDeadlock, errRecordChanged) {
				break
			}
		}
		return err
	}
	if !t.nonUnique {
		return try(t.db.orm.WithContext(ctx))
	}
	// With no unique index, only the locks of a read keep a second row with the same key out.
	// Gap locks deadlock any two writers of neighbouring keys, so Bole's writers queue on a named lock.
	name := fmt.Sprintf("bole %08x", crc32.ChecksumIEEE([]byte(t.db.mysql.DBName+"."+t.coll.Table)))
	return t.db.orm.WithContext(ctx).Connection(func(conn *gorm.DB) error {
		conn = conn.Session(&gorm.Session{NewDB: true})
		defer conn.WithContext(context.WithoutCancel(ctx)).Exec("DO RELEASE_LOCK(?)", name)
		// If the wait runs out, the write is as safe and may only need more attempts.
		if err := conn.Exec("DO GET_LOCK(?, ?)", name, int(queryTimeout.Seconds())).Error; err != nil {
			return err
		}
		return try(conn)
	})
}

// readForWrite returns the records with those keys. It refuses a key of several rows, since
// a write would also change those that no search shows.
func (t *Table) readForWrite(tx *gorm.DB, keys []schema.Key) (page, error) {
	condition := "?"
	if t.nonUnique {
		condition += " FOR UPDATE"
	}
	found, err := t.read(tx, gorm.Expr(condition, t.key.among("", keys)), 0, 0)
	i := slices.IndexFunc(found.rows, func(row storedRow) bool { return row.duplicate })
	if i < 0 && len(keys) == 1 && len(found.rows) > 1 && t.key.forms != nil {
		// The collation calls their keys equal.
		i = 0
	}
	if i >= 0 {
		return page{}, refusal{fmt.Errorf("several rows have the %s; give each a key of its own with SQL", t.coll.ShowKey(found.rows[i].Key))}
	}
	return found, err
}

// checkOutside refuses to add a row with the key of one that fails the collection's where.
func (t *Table) checkOutside(tx *gorm.DB, added []*pending) error {
	all := t.keysOnly()
	all.own.where = ""
	for some := range slices.Chunk(keysOf(added), LookupSize) {
		found, err := all.readForWrite(tx, some)
		switch {
		case err != nil || len(found.rows) == 0:
		case t.collated() && len(some) > 1:
			err = errRespelled
		default:
			err = refusal{fmt.Errorf("the row with the %s fails the collection's where, so it is no record and is not written; change it with SQL", t.coll.ShowKey(found.rows[0].Key))}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkInside refuses the added rows unless they all meet the collection's where.
func (t *Table) checkInside(tx *gorm.DB, added []*pending) error {
	for some := range slices.Chunk(keysOf(added), LookupSize) {
		found, err := t.keysOnly().readForWrite(tx, some)
		if err != nil {
			return err
		} else if len(found.rows) < len(some) {
			return refusal{errors.New("the new row would fail the collection's where, and so be no record; give the fields that where tests, or their columns a default that meets it")}
		}
	}
	return nil
}
