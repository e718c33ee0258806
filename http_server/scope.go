package httpserver

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"bole/common/access"
	"bole/common/query"
	"bole/common/schema"
	"bole/common/search"
)

// tokenKey names a request's *access.Claims in its context.
type tokenKey struct{}

// tokenOf returns nil for a request that sees everything.
func tokenOf(c *gin.Context) *access.Claims {
	value, _ := c.Get(tokenKey{})
	token, _ := value.(*access.Claims)
	return token
}

// collection is the target of one request, as far as the request may see it.
type collection struct {
	*schema.Collection
	search.Backend
	// configured is the collection by which the table is read and written.
	configured *schema.Collection
	queries    *query.Parser
	clock      *query.Clock
}

// collectionNames returns those that the request may know of.
func (s *server) collectionNames(c *gin.Context) (names []string) {
	token := tokenOf(c)
	for _, known := range s.Node.Collections() {
		if token == nil || token.Collection == known.Searched.Name {
			names = append(names, known.Searched.Name)
		}
	}
	return names
}

// collection is a handler's only way to a schema and a Backend, so none can leave a token's bounds.
func (s *server) collection(c *gin.Context, name string) (collection, error) {
	all, token := s.Node.Collections(), tokenOf(c)
	at := slices.IndexFunc(all, func(known *search.Collection) bool { return known.Searched.Name == name })
	if at < 0 || token != nil && token.Collection != name {
		return collection{}, &apiError{http.StatusNotFound, "unknown_collection",
			fmt.Sprintf("unknown collection %.60q; the collections are %s", name, cmp.Or(strings.Join(s.collectionNames(c), ", "), "none"))}
	}
	var scope *search.Scope
	if token != nil {
		var err error
		scope, err = token.Scope(all[at].Searched)
		if err != nil {
			return collection{}, forbidden("the token's filter or fields do not fit the collection; bole token, given the same, says why")
		}
		var loose bool
		scope.Filter, loose = s.trySpelling(c.Request.Context(), collection{Collection: all[at].Searched, configured: all[at].Configured}, scope.Filter)
		if loose {
			return collection{}, &apiError{http.StatusServiceUnavailable, "database_unavailable", "the token excludes a key whose spelling only the database knows; try again once that answers"}
		}
	}
	known, clock := scope.Visible(all[at].Searched), query.NewClock()
	return collection{known, all[at].Within(scope), all[at].Configured, s.Queries().For(known, clock), clock}, nil
}

// getIndexed serves a record to a token. It asks the index, for only that can apply the token's filter.
func (s *server) getIndexed(c *gin.Context, t tableAccess) error {
	var page *search.Result
	err := timed(c, func(ctx context.Context) (err error) {
		only := query.Query{Match: s.spellKeys(ctx, t.collection, query.KeyIs(t.Collection, t.key))}
		page, err = t.Search(ctx, &search.Request{Query: only, Limit: 1})
		return err
	})
	if err != nil {
		return err
	}
	c.Header(behindHeader, shardList(page.Behind))
	if len(page.Hits) == 0 {
		return t.notFound()
	}
	return sendEncoded(c, page.Hits[0].Record.JSON)
}
