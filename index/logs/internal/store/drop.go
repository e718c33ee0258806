package store

import (
	"context"
	"crypto/rand"
	"path"
	"slices"
	"strings"

	"bole/index/logs/internal/blob"
	"bole/index/logs/internal/part"
)

// A file that ends in dropSuffix lists the parts that are being dropped, so that they go from searches all at once.
const dropSuffix = ".drop"

// Drop removes a day. It reads no part, so that a damaged one goes too.
func (s *Store) Drop(ctx context.Context, stream, day string) error {
	folder := stream + "/" + day
	// A merge beside it may bring the entries back under another name.
	for range maxTries {
		listing, err := s.Files.List(ctx, folder)
		if err != nil {
			return err
		}
		var paths, lists []string
		for _, item := range listing {
			switch name, suffix := folder+"/"+item.Name, path.Ext(item.Name); suffix {
			case dropSuffix:
				lists = append(lists, name)
			case part.TextSuffix, part.IndexSuffix:
				paths = append(paths, strings.TrimSuffix(name, suffix))
			}
		}
		if paths == nil && lists == nil {
			break
		}
		// The name comes after those of the parts, so a listing in pages that lacks one of them has it.
		paths, lists = slices.Compact(paths), append(lists, folder+"/z"+rand.Text()+dropSuffix)
		if err := blob.WriteJSON(ctx, s.Files, lists[len(lists)-1], paths); err != nil {
			return err
		}
		for _, each := range paths {
			if err := s.remove(ctx, each); err != nil {
				return err
			}
		}
		for _, list := range lists {
			if err := s.Files.Delete(ctx, list); err != nil {
				return err
			}
		}
	}
	s.days.Del(folder)
	return nil
}
