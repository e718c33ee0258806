package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"reflect"

	"bole/index/logs/internal/part"
)

// Verdict is what Verify found of one part.
type Verdict struct {
	Path string
	// Ledger says that it is no part, but what is known of an added file.
	Ledger bool
	// Remade is why its index was made again, and Damage why its text cannot be read. Either may be nil.
	Remade, Damage error
}

// Verify reads every byte of a day's parts, and makes a damaged index again from its text.
func (s *Store) Verify(ctx context.Context, stream, day string) (verdicts []Verdict, _ error) {
	folder := stream + "/" + day
	listing, err := s.Files.List(ctx, folder)
	if err != nil {
		return nil, err
	}
	files, err := s.partsOf(ctx, folder, listing)
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		v := Verdict{Path: f.Path}
		v.Remade, err = s.verify(ctx, f)
		switch {
		case errors.Is(err, part.ErrDamaged):
			v.Damage = err
		case f.Text == part.Absent:
			// It is no loss if the day opens, for another part then has its entries.
			v.Damage = s.WithDay(ctx, stream, day, func(*Day) error { return nil })
		case errors.Is(err, fs.ErrNotExist):
			// It was merged or dropped meanwhile.
			continue
		case err != nil:
			return verdicts, err
		}
		verdicts = append(verdicts, v)
	}
	return verdicts, nil
}

func (s *Store) verify(ctx context.Context, f part.Files) (remade, _ error) {
	if f.Text == part.Absent {
		return nil, nil
	}
	text, err := s.Codec.Open(ctx, s.Files, part.Files{Path: f.Path, Text: f.Text, Index: part.Absent})
	if err != nil {
		return nil, err
	}
	indexed, err := s.Codec.Open(ctx, s.Files, f)
	if err != nil {
		return nil, err
	}
	switch index := indexed.Index(ctx); {
	case indexed.IndexDamage != nil:
		remade = indexed.IndexDamage
	case index == nil:
		remade = fmt.Errorf("%s is missing", f.Path+part.IndexSuffix)
	case !reflect.DeepEqual(indexed.Meta, text.Meta):
		remade = fmt.Errorf("%s is that of another part", f.Path+part.IndexSuffix)
	default:
		remade = index.Check()
		if remade != nil && !errors.Is(remade, part.ErrDamaged) {
			return nil, remade
		}
	}
	if remade == nil {
		return nil, text.Each(ctx, func(*part.Block, *part.Contents) {})
	}
	if err := s.remakeIndex(ctx, text); err != nil {
		return nil, err
	}
	return remade, nil
}
