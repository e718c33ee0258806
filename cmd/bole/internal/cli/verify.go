package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"bole/common/config"
	"bole/common/schema"
	"bole/common/table"
	"bole/index"
)

func runVerify(ctx context.Context, args []string, stdout io.Writer) (err error) {
	f := newFlags("verify")
	addOpenSearch(f.FlagSet, &f.openSearch)
	if err := f.parse(args, stdout); err != nil {
		return err
	}
	if err := f.dialOpenSearch(); err != nil {
		return err
	}
	defer f.network.OpenSearch.Close()
	settings, err := config.Load(f.config)
	if err != nil {
		return err
	}
	db, err := table.Open(table.ResolveDSN(f.dsn, f.dataDir), false)
	if err != nil {
		return err
	}
	// The writer keeps its first error for Flush.
	out := bufio.NewWriter(stdout)
	defer func() { err = errors.Join(err, out.Flush(), db.Close()) }()
	differing, served := 0, slices.DeleteFunc(slices.Clone(settings.Collections), func(collection *schema.Collection) bool {
		_, err := db.Table(ctx, collection)
		return collection.BuiltIn && err != nil && !table.Unreachable(err)
	})
	if len(served) == 0 {
		// Its error names the missing table.
		served = settings.Collections
	}
	for _, collection := range served {
		verdict, err := index.Verify(ctx, db, collection, f.network)
		if err != nil {
			return fmt.Errorf("verify needs %s: %w", verifyNeeds(collection, f.network), err)
		}
		for _, row := range verdict.Skipped {
			fmt.Fprintf(out, "%s: %s\n", collection.Name, row)
		}
		for _, mismatch := range verdict.Mismatches {
			how := "differs between the table and the index"
			if !mismatch.InIndex {
				how = "is in the table but not in the index"
			} else if !mismatch.InTable {
				how = "is in the index but not in the table"
			}
			fmt.Fprintf(out, "%s: %s %s\n", collection.Name, verdict.Collection.ShowKey(mismatch.Key), how)
		}
		fmt.Fprintf(out, "%s: %d rows in the table, %d keys differ\n", collection.Name, verdict.Rows, len(verdict.Mismatches))
		differing += len(verdict.Mismatches)
	}
	if differing > 0 {
		return fmt.Errorf("the index differs from the table in %d keys", differing)
	}
	return nil
}

func verifyNeeds(collection *schema.Collection, network index.Network) string {
	engine := collection.Placement.Engine
	if engine == schema.OpenSearchEngine || engine == "" && network.OpenSearch != nil {
		return "the database, OpenSearch, and as many -peers as there are nodes"
	}
	return "the database, and every node of -peers running"
}
