package httpserver_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/stretchr/testify/require"

	"bole/common/config"
	"bole/common/schema"
	"bole/index/indextest"
)

func manual(t *testing.T, page string) string {
	text, err := os.ReadFile("../docs/" + page)
	require.NoError(t, err)
	return string(text)
}

func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestTheExamplesOfSearching(t *testing.T) {
	page, quoted := manual(t, "searching.md"), "`([^`]+)`"
	settings, err := config.Parse([]byte(captures("(?s)```yaml\n(.*?)```", page)[0]))
	require.NoError(t, err)
	// Each example has a city of its own.
	var records []schema.Record
	var checks []func(*site)
	rows := regexp.MustCompile("(?m)^\\| `(.+?)` \\|(.*?)\\|(.*?)\\|.*\\|$").FindAllStringSubmatch(page, -1)
	require.Greater(t, len(rows), 15)
	for i, row := range rows {
		city, want := fmt.Sprint("city", i), []uint64{}
		for column, cell := range row[2:] {
			for _, tags := range captures(quoted, cell) {
				if column == 0 {
					want = append(want, uint64(len(records)))
				}
				records = append(records, schema.Record{Key: schema.Key{Number: uint64(len(records))}, Values: []string{strings.ReplaceAll(tags, ", ", "|"), "", "", city}})
			}
		}
		checks = append(checks, func(s *site) {
			require.ElementsMatch(t, want, s.search(0, "q", row[1], "filter", "city = '"+city+"'").ids(), row[1])
		})
	}
	s := startSite(t, indextest.SQLite(t, records), settings, 3)
	for _, check := range checks {
		check(s)
	}
	_, filters, _ := strings.Cut(page, "## Filters")
	filters, _, _ = strings.Cut(filters, "\n## ")
	examples := captures("(?m)^\\| "+quoted, filters)
	require.NotEmpty(t, examples)
	for _, filter := range examples {
		require.Equal(t, len(records), s.search(0, "filter", filter).Total+s.search(0, "filter", "not ("+filter+")").Total, filter)
	}
}

// apiSite serves the people of the API's manual.
func apiSite(t *testing.T) *site {
	var records []schema.Record
	for line := range strings.Lines(captures("(?s)```csv\n(.*?)```", manual(t, "api.md"))[0]) {
		cells := strings.Split(line, ",")
		record, err := schema.Users().NewRecord(cells[0], cells[1:])
		require.NoError(t, err)
		records = append(records, record)
	}
	return startSite(t, indextest.SQLite(t, records), nil, 3)
}

type example struct{ method, path, body, reply string }

func apiExamples(t *testing.T) (examples []example) {
	page := manual(t, "api.md")
	curl := regexp.MustCompile("(?s)\\$ curl (?:-X (\\w+) )?'?127.0.0.1:4678([^' \n]*)'?(?: (?:-d|--data-binary) '(.*?)')?\n(.*?)```")
	for _, match := range curl.FindAllStringSubmatch(page, -1) {
		e := example{match[1], match[2], match[3], match[4]}
		if e.method == "" && e.body != "" {
			e.method = http.MethodPost
		} else if e.method == "" {
			e.method = http.MethodGet
		}
		examples = append(examples, e)
	}
	require.Len(t, examples, strings.Count(page, "$ curl"))
	return examples
}

func TestTheExamplesOfTheAPI(t *testing.T) {
	s, varying := apiSite(t), regexp.MustCompile(`("\w+_ms": ?)[0-9.]+`)
	for _, e := range apiExamples(t) {
		_, body := s.do(0, e.method, e.path, e.body)
		if json.Valid([]byte(e.reply)) {
			require.JSONEq(t, varying.ReplaceAllString(e.reply, "${1}0"), varying.ReplaceAllString(body, "${1}0"), e.path)
		} else {
			require.Equal(t, e.reply, strings.TrimPrefix(body, "\ufeff"), e.path)
		}
	}
}

// closeObjects makes a reply fail on any property that the description lacks.
func closeObjects(ref *openapi3.SchemaRef) {
	if ref == nil {
		return
	}
	if len(ref.Value.Properties) > 0 {
		ref.Value.AdditionalProperties.Has = new(false)
	}
	for _, property := range ref.Value.Properties {
		closeObjects(property)
	}
	closeObjects(ref.Value.Items)
	closeObjects(ref.Value.AdditionalProperties.Schema)
}

func TestRepliesFitTheOpenAPIDescription(t *testing.T) {
	s := apiSite(t)
	s.logs, _ = openLogs(t)
	s.serve()
	_, text := s.do(0, http.MethodGet, "/openapi.yaml", "")
	description, err := openapi3.NewLoader().LoadFromData([]byte(text))
	require.NoError(t, err)
	router, err := legacy.NewRouter(description)
	require.NoError(t, err)
	unseen := map[string]bool{}
	for _, path := range description.Paths.Map() {
		for _, operation := range path.Operations() {
			unseen[operation.OperationID] = true
			for _, response := range operation.Responses.Map() {
				for _, content := range response.Value.Content {
					closeObjects(content.Schema)
				}
			}
		}
	}
	check := func(e example) (head, string) {
		request, err := http.NewRequestWithContext(t.Context(), e.method, e.path, nil)
		require.NoError(t, err)
		route, params, err := router.FindRoute(request)
		require.NoError(t, err, e.path)
		delete(unseen, route.Operation.OperationID)
		response, body := s.do(0, e.method, e.path, e.body)
		require.NoError(t, openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, PathParams: params, Route: route},
			Status:                 response.StatusCode, Header: response.Header, Body: io.NopCloser(strings.NewReader(body)),
			Options: &openapi3filter.Options{IncludeResponseStatus: true},
		}), e.path)
		return response, body
	}
	for _, e := range apiExamples(t) {
		check(e)
	}
	check(example{method: http.MethodPost, path: "/v1/collections/users/export"})
	callLogRoutes(t, check)
	s.Stop(2)
	for _, path := range []string{
		"/healthz", "/readyz", "/metrics", "/search", "/search?query=java&city=北京", "/v1/collections", "/v1/cluster", searchPath, searchPath + "?allow_partial=true&limit=1&facets=keywords",
	} {
		check(example{method: http.MethodGet, path: path})
	}
	require.Empty(t, unseen)
}
